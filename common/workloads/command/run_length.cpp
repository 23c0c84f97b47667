#include "workloads/command/run_length.hpp"

namespace perfrepro {

bool has_fewest_steps(std::size_t steps, double seconds, double least_seconds) {
  return seconds >= least_seconds &&
         (steps >= kFewestSteps || (steps > 2 && seconds > kPatienceSeconds));
}

FirstRunRule::Decision FirstRunRule::decide(const SeenRun& seen, bool has_cut) const {
  // The first cycle may be far slower than the rest, and must not be in the later half.
  constexpr double kFewestCycles = 3;
  const StepSeries& series = seen.series;
  const JobShape shape = shape_of(series, /*has_ended=*/false);
  const PhaseTimes job = project(series, series.steps.size(), shape);
  const bool has_end = shape.total_steps > 0;
  const bool ends_soon =
      has_end ? job.total() - job[JobPhase::start_up] <= 2 * allowance_seconds : plan.has_ended;
  const bool has_long_cycles = has_end ? !ends_soon : job.total() > allowance_seconds / 2;

  double seconds = allowance_seconds;
  if (ends_soon || has_idle_optimizer(*seen.timeline)) {
    seconds *= 2;
  } else if (!has_cut && shape.cycle_steps > 1 &&
             series.steps_seen() >= kFewestCycles * shape.cycle_steps) {
    seconds /= 4;
    if (plan.sides_seen >= 2 && series.steps_seen() >= plan.steps_needed)
      seconds = std::min(seconds, kLeastSeconds);
  }
  // An epoch may take hours, but a request ends soon and says little until it has been repeated.
  const bool awaits_request =
      series.generates && series.cycles < kFewestCycles - 1 && (series.cycles > 0 || !has_end);
  const bool is_overdue =
      seen.seconds - series.steps[0].end >
      2 * allowance_seconds + (awaits_request ? timeout_seconds : kPatienceSeconds);
  return {has_long_cycles || has_cut,
          is_overdue || (series.cycles.value_or(kFewestCycles) >= kFewestCycles &&
                         has_fewest_steps(series.steps.size(), seen.seconds_of_steps(), seconds))};
}

}  // namespace perfrepro
