#include "judge/independence.hpp"

namespace perfrepro {
namespace {

Numbers independent_values(const Measurement& measurement, Metric metric, Statistic statistic) {
  Numbers values;
  std::map<int, Numbers> forks;
  for (const auto& sample : measurement.samples) {
    if (const auto value = sample.figure(metric, statistic))
      (sample.parent == 0 ? values : forks[sample.parent])
          .push_back(std::max(*value, resolution_of(metric)));
  }
  for (const auto& [parent, own] : forks) values.push_back(median(own));
  return values;
}

}  // namespace

std::optional<Evidence> evidence_on(const Measurement& measurement, Metric metric,
                                    Statistic statistic) {
  const Numbers values = independent_values(measurement, metric, statistic);
  return values.empty() ? std::nullopt : std::optional(Evidence::of_values(values));
}

std::optional<Evidence> evidence_on(const Measurement& over, const Measurement& under,
                                    Metric metric, Statistic statistic, bool is_paired) {
  if (is_paired) {
    const Numbers ratios = ratios_by_round(over, under, metric, statistic);
    return ratios.empty() ? std::nullopt : std::optional(Evidence::of_ratios(ratios));
  }
  const Numbers before = independent_values(under, metric, statistic);
  const Numbers after = independent_values(over, metric, statistic);
  if (before.empty() || after.empty()) return std::nullopt;
  return Evidence::of_sides(before, after);
}

}  // namespace perfrepro
