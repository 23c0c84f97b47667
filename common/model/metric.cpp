#include "model/metric.hpp"

#include "support/units.hpp"

namespace perfrepro {

const Strings& names_of(Metric /*any*/) {
  static const Strings names = {"wall", "device", "first_call", "memory"};
  return names;
}

const char* unit_of(Metric metric) { return metric == Metric::memory ? "MiB" : "ms"; }

std::string key_of(Metric metric) { return name_of(metric) + "_" + lower_case(unit_of(metric)); }

const char* words_for(Metric metric) {
  constexpr std::array<const char*, 4> kWords = {"wall time", "device time", "first call",
                                                 "peak memory"};
  return kWords.at(static_cast<std::size_t>(metric));
}

std::string format_figure(Metric metric, double value) {
  return metric == Metric::memory ? format_mebibytes(value) : format_milliseconds(value);
}

double resolution_of(Metric metric) { return metric == Metric::memory ? 1.0 : 1e-6; }

}  // namespace perfrepro
