#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace perfrepro {

using Numbers = std::vector<double>;

inline double median(Numbers values) {
  if (values.empty()) throw std::logic_error("the median of no values");
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace perfrepro
