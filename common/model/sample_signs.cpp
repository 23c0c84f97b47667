#include "model/sample_signs.hpp"

namespace perfrepro {

std::optional<double> growth_of(const Numbers& times) {
  constexpr std::ptrdiff_t kFewestInAThird = 2;
  const auto third = static_cast<std::ptrdiff_t>(times.size() / 3);
  if (third < kFewestInAThird) return std::nullopt;
  const double early = median(Numbers(times.begin(), times.begin() + third));
  return early > 0 ? std::optional(median(Numbers(times.end() - third, times.end())) / early)
                   : std::nullopt;
}

std::optional<double> leak_per_call(const MemoryReadings& held) {
  // An allocator also grows now and then, so a leak must show in three quarters out of four.
  constexpr std::size_t kQuarters = 4;
  if (held.size() <= kQuarters) return std::nullopt;
  Numbers growths;
  for (std::size_t quarter = 0; quarter < kQuarters; ++quarter) {
    const auto& [calls_before, before] = held[(held.size() - 1) * quarter / kQuarters];
    const auto& [calls_after, after] = held[(held.size() - 1) * (quarter + 1) / kQuarters];
    growths.push_back((after - before) / (calls_after - calls_before));
  }
  std::sort(growths.begin(), growths.end());
  const double calls = held.back().first - held.front().first;
  return growths[1] * calls >= resolution_of(Metric::memory) ? std::optional(growths[1])
                                                             : std::nullopt;
}

void note_disturbances(Sample& sample, const CpuMonitor& monitor, bool waiting_counts) {
  constexpr double kNoticeableWait = 0.1;
  sample.disturbances = monitor.disturbances();
  const double waiting = monitor.share_kept_waiting();
  if (waiting <= kNoticeableWait || !waiting_counts) return;
  sample.kept_waiting = waiting;
  if (sample.disturbances.empty()) sample.disturbances = {"it was kept waiting for a core"};
}

}  // namespace perfrepro
