#include "results/result.hpp"

#include "support/units.hpp"

namespace perfrepro {

std::string LimitResult::format(double value) const {
  return relative_to.empty() ? format_figure(metric, value) : format_number(value) + "x";
}

std::vector<Measurement> RunResult::measurements() const {
  std::vector<Measurement> all;
  for (const auto& judged : cases) all.push_back(judged.measurement);
  return all;
}

}  // namespace perfrepro
