#include "judge/growth.hpp"

#include "judge/sequential_test.hpp"

namespace perfrepro {
namespace {

std::optional<double> clear_growth(const Numbers& growths, std::size_t fewest, double smallest) {
  if (growths.size() < fewest || Evidence::of_values(growths).interval().low <= 1)
    return std::nullopt;
  return median(growths) > 1 + smallest ? std::optional(median(growths)) : std::nullopt;
}

}  // namespace

Measurement longest_samples(Measurement measurement) {
  auto& samples = measurement.samples;
  int most = 0;
  for (const auto& sample : samples) most = std::max(most, sample.calls_asked);
  remove_where(samples, [&](const auto& sample) { return sample.calls_asked < most; });
  return measurement;
}

std::optional<double> time_growth(const Measurement& measurement) {
  // Less than this is what a card or a core loses as it warms up.
  constexpr double kSmallest = 0.05;
  Numbers growths;
  for (const auto& sample : measurement.samples) {
    if (sample.time_growth > 0) growths.push_back(*sample.time_growth);
  }
  return clear_growth(growths, kFewestProcesses, kSmallest);
}

std::optional<double> time_growth(const Measurement& base, const Measurement& candidate,
                                  double tolerance) {
  Numbers growths;
  for (const auto& over : candidate.samples) {
    for (const auto& under : base.samples) {
      if (over.round == under.round && over.time_growth > 0 && under.time_growth > 0)
        growths.push_back(*over.time_growth / *under.time_growth);
    }
  }
  return clear_growth(growths, kFewestForSame, tolerance / 5);
}

std::optional<int> calls_to_show_growth(const Measurement& measurement, double growth,
                                        double margin) {
  constexpr double kLongestProcessMs = 10000;
  constexpr double kMostAskedCalls = 1e6;
  // The two thirds lie two thirds of the calls apart, and the mean lies half of them from the
  // start.
  const double mean_excess = 0.75 * (growth - 1);
  const Measurement longest = longest_samples(measurement);
  const double calls = longest.calls();
  const double affordable = std::min(
      kMostAskedCalls,
      kLongestProcessMs / std::max(longest.figure(Metric::wall, Statistic::over_calls).value_or(0),
                                   resolution_of(Metric::wall)));
  if (affordable < 2 * calls) return std::nullopt;
  return static_cast<int>(
      std::min(affordable, calls * std::clamp(3 * margin / mean_excess, 4.0, 16.0)));
}

}  // namespace perfrepro
