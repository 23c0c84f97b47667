#include "report/html_sides.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "judge/growth.hpp"
#include "report/terminal.hpp"

namespace perfrepro {

double drawn(double value) {
  if (value <= 0) return 0;
  const double scale = std::pow(10.0, std::clamp(3 - std::floor(std::log10(value)), 0.0, 12.0));
  return std::round(value * scale) / scale;
}

Json side_data(const Measurement& measurement) {
  const Measurement judged = longest_samples(measurement);
  Json data = {{"processes", judged.samples.size()},
               {"calls", judged.calls()},
               {"remark", notes_cell(measurement)},
               {"phases", Json::array()},
               {"series", Json::array()}};
  const auto add = [&](const char* key, std::optional<double> value) {
    if (value) data[key] = drawn(*value);
  };
  add("typical", judged.figure(Metric::wall));
  if (judged.has_means()) add("mean", judged.figure(Metric::wall, Statistic::over_calls));
  add("longest", judged.median_of(&Sample::longest_ms));
  add("first", measurement.figure(Metric::first_call));
  add("memory", measurement.figure(Metric::memory));
  for (const auto& phase : judged.phases())
    data["phases"].push_back({{"phase", phase.name}, {"ms", drawn(phase.ms)}});
  for (const auto& sample : judged.samples) {
    if (sample.calls_ms.empty()) continue;
    Numbers times = sample.calls_ms;
    std::transform(times.begin(), times.end(), times.begin(), drawn);
    data["series"].push_back({{"calls", sample.calls}, {"ms", times}});
  }
  return data;
}

}  // namespace perfrepro
