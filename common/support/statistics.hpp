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

struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

/// The median, between the values that leave out less than a quarter at each end.
inline Interval quartiles(Numbers values) {
  std::sort(values.begin(), values.end());
  const std::size_t outside = (values.size() - 1) / 4;
  return {median(values), values[outside], values[values.size() - 1 - outside]};
}

}  // namespace perfrepro
