#pragma once

#include "judge/job/projection.hpp"
#include "model/measurement.hpp"

/// What one process says of the cases `step` and `job`.
namespace perfrepro {

/// The series has at least two steps.
Sample step_sample(const StepSeries& series, const Timeline& timeline);

/// `step` is that process's own sample. On a GPU, the job's device time is that of its steps alone.
Sample job_sample(const StepSeries& series, const Timeline& timeline, const JobShape& shape,
                  bool has_ended, const Sample& step);

/// The share of its steady steps' time in which the thread that takes them was running.
double busy_share_of_steps(const StepSeries& series, const Timeline& timeline);
/// The processor time of all threads for each second.
double cores_until_first_step(const StepSeries& series, const Timeline& timeline);

/// The mean of its steady steps, or 0 if they were not counted.
double samples_per_step(const StepSeries& series);

/// The first losses, or outputs of the marker, and whether the latest are finite.
Outputs results_in(const Timeline& timeline, const Marker& marker);

/// Names a rank that the others wait for, or is empty. `ranks` are timelines by rank.
std::string slow_rank_among(const std::map<int, const Timeline*>& ranks, const Marker& marker);

}  // namespace perfrepro
