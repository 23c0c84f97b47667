#include "harness/sampling/pace.hpp"

namespace perfrepro {
namespace {

/// For a figure that is only shown.
constexpr Pace kSecondaryPace = {20, 30, 0, 0, 1};

Pace deciding_pace(const protocol::TimingJob& job, const std::string& case_name) {
  Pace pace = job.is_brief ? kBriefPace : Pace{};
  for (double* length : {&pace.sampling_ms, &pace.wanted_calls, &pace.patience_ms})
    *length *= job.round.sample_time_factor;
  pace.warm_up_ms *= std::min(job.round.sample_time_factor, 1.0);
  pace.turn_ms = std::min(pace.turn_ms, pace.sampling_ms);
  if (const auto asked = job.round.calls.find(case_name); asked != job.round.calls.end())
    pace.fewest_calls = std::max(pace.fewest_calls, asked->second);
  return pace;
}

}  // namespace

Pace wall_pace(const protocol::TimingJob& job, const std::string& case_name, bool on_gpu) {
  const auto& deciding = job.round.deciding;
  // A leak, like a stall, shows only in many calls.
  const bool decides = contains(deciding, Metric::wall) || contains(deciding, Metric::memory) ||
                       (contains(deciding, Metric::device) && !on_gpu);
  Pace pace = decides || job.is_brief ? deciding_pace(job, case_name) : kSecondaryPace;
  // A GPU takes a moment to switch from one process to the other.
  if (on_gpu && !job.is_brief) pace.turn_ms = 25;
  return pace;
}

Pace device_pace(const protocol::TimingJob& job, const std::string& case_name) {
  if (contains(job.round.deciding, Metric::device)) return deciding_pace(job, case_name);
  return job.is_brief ? Pace{1, 4, 0, 0, 1} : kSecondaryPace;
}

}  // namespace perfrepro
