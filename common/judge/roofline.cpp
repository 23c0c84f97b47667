#include "judge/roofline.hpp"

#include "support/ranges.hpp"

namespace perfrepro {
namespace {

/// A card without TF32 runs such work in float32.
std::optional<double> rate_of(const std::string& precision, const Peaks& peaks) {
  const ByPrecision& rates = peaks.flops_per_second;
  auto found = rates.find(precision);
  if (found == rates.end() && precision == "tf32") found = rates.find("float32");
  return found == rates.end() ? std::nullopt : std::optional(found->second);
}

/// The longer of the arithmetic and the memory traffic.
double ms_at_peak(const Work& work, const Peaks& peaks) {
  double arithmetic = 0;
  for (const auto& [precision, flops] : work.flops)
    arithmetic += flops / rate_of(precision, peaks).value();
  const double new_rate =
      peaks.new_bytes_per_second > 0 ? peaks.new_bytes_per_second : peaks.bytes_per_second;
  const double memory =
      (work.bytes - work.new_bytes) / peaks.bytes_per_second + work.new_bytes / new_rate;
  return 1e3 * std::max(arithmetic, memory);
}

}  // namespace

std::optional<std::string> missing_precision(const Work& work, const Peaks& peaks) {
  for (const auto& [precision, flops] : work.flops) {
    if (!rate_of(precision, peaks)) return precision;
  }
  return std::nullopt;
}

std::optional<double> roofline_ms(const Work& work, const Peaks& peaks) {
  // Few ops keep many cores busy, so a limit expects no gain from more threads than this.
  constexpr double kMostThreadsExpected = 8;
  if (missing_precision(work, peaks)) return std::nullopt;
  const double expected = work.threads > 0 ? work.threads : kMostThreadsExpected;
  const double spare_threads = std::max(1.0, peaks.threads / expected);
  return peaks.synchronize_ms +
         std::max(ms_at_peak(work, peaks) * spare_threads, work.ops * peaks.launch_ms);
}

std::optional<double> share_of_peak(const Measurement& measurement, const Peaks& peaks) {
  const auto& work = measurement.notes.work;
  const auto wall = measurement.figure(Metric::wall);
  if (!work || !wall || missing_precision(*work, peaks)) return std::nullopt;
  return ms_at_peak(*work, peaks) / *wall;
}

double roofline_margin(const Work& work, const Peaks& peaks) {
  // docs/verdicts.md gives the figures behind these.
  constexpr double kOnGpu = 1.5;
  constexpr double kOnHost = 3;
  const bool follows_host =
      peaks.threads > 0 || work.ops * peaks.launch_ms > ms_at_peak(work, peaks);
  return follows_host ? kOnHost : kOnGpu;
}

bool is_same_work(const Work& left, const Work& right) {
  constexpr double kMostRatio = 1.25;
  const auto is_near = [](double one, double other) {
    return one <= kMostRatio * other && other <= kMostRatio * one;
  };
  const auto all_flops = [](const Work& work) {
    return sum_of(work.flops, [](const auto& entry) { return entry.second; });
  };
  return is_near(all_flops(left), all_flops(right)) && is_near(left.bytes, right.bytes);
}

}  // namespace perfrepro
