#pragma once

#include "judge/job/steps.hpp"

/// From the steps that were seen to the time of the whole job.
namespace perfrepro {

/// What the first process of a side shows of its job. Later ones are projected with it.
struct JobShape {
  /// 0 if no end is in sight. The job's figure is then the time of `cycle_steps`.
  double total_steps = 0;
  double cycle_steps = 1;
  /// What follows the last step, if that was seen.
  std::optional<PhaseTimes> tail = {};
};

/// Either the job has `ended`, or the series holds at least two steps.
JobShape shape_of(const StepSeries& series, bool has_ended);

/// The usual steps of the later half of the first `count`. Those before them are warm-up.
std::vector<const JobStep*> steady_steps(const StepSeries& series, std::size_t count);

/// A job that has ended.
PhaseTimes time_seen(const StepSeries& series);

/// The job, from its first `count` steps. What happened only once counts once.
PhaseTimes project(const StepSeries& series, std::size_t count, const JobShape& shape);

/// Whichever of those two fits.
PhaseTimes time_of_job(const StepSeries& series, const JobShape& shape, bool has_ended);

/// How many steps a later process must take for its figures to come within `tolerance` of those of
/// this whole series; infinity if it must end. 0 if the `fewest` that every process takes will do.
/// If it `allows_for_drift`, a change of pace is put down to the machine wherever it might be that.
double steps_needed(const StepSeries& series, const JobShape& shape, std::size_t fewest,
                    double tolerance, bool allows_for_drift = false);

/// The time of a job as projected from a process's early steps, and from all of them.
struct EarlyAndLate {
  double early = 0;
  double late = 0;
};

/// Whether the early steps of two processes that took turns give the same ratio as all their steps.
bool ratio_holds_early(EarlyAndLate one, EarlyAndLate other, double tolerance);

}  // namespace perfrepro
