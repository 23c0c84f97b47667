#pragma once

#include <array>

#include "judge/job/marker.hpp"

namespace perfrepro {

/// Where a job's time goes. They add up to the life of its process.
enum class JobPhase {
  start_up,
  compiling,
  steps,
  waiting_for_data,
  validation,
  saving,
  prompt,
  other
};

/// Seconds by phase.
class PhaseTimes {
 public:
  static constexpr std::array<JobPhase, 8> kAll = {
      JobPhase::start_up,   JobPhase::compiling, JobPhase::steps,  JobPhase::waiting_for_data,
      JobPhase::validation, JobPhase::saving,    JobPhase::prompt, JobPhase::other};

  double& operator[](JobPhase phase) { return seconds_.at(static_cast<std::size_t>(phase)); }
  double operator[](JobPhase phase) const { return seconds_.at(static_cast<std::size_t>(phase)); }
  void add(const PhaseTimes& more, double times = 1) {
    for (const JobPhase phase : kAll) (*this)[phase] += times * more[phase];
  }
  [[nodiscard]] double total() const {
    return sum_of(seconds_, [](const double seconds) { return seconds; });
  }

 private:
  std::array<double, kAll.size()> seconds_{};
};

/// The time from the end of one step to the end of the next. The first begins with the command.
struct JobStep {
  double end = 0;
  PhaseTimes phases;
  double samples = 0;
  /// It holds nothing that most steps lack: validation, saving, compiling, the start of an epoch,
  /// or a prompt.
  bool is_usual = true;
  bool begins_epoch = false;
  /// How many steps it stands for; over 1 in an epoch that was cut short.
  double weight = 1;
};

/// A timeline, as the steps of a job.
struct StepSeries {
  std::vector<JobStep> steps;
  /// What came after the last step.
  PhaseTimes tail;
  /// Its usual steps generate tokens.
  bool generates = false;
  std::size_t cut_passes = 0;
  /// The steps of an epoch and of the whole job, if its loader and its loop tell; else 0.
  double epoch_steps = 0;
  double total_steps = 0;
  /// The place of the counter that tells, and whether it counts steps and not epochs.
  std::string loop;
  bool loop_counts_steps = false;
  /// How many requests or iterations of that loop were seen whole, if it has several.
  std::optional<double> cycles;

  /// With their weights.
  [[nodiscard]] double steps_seen() const;
  /// A program that counts its steps goes through more epochs if these are cut short.
  [[nodiscard]] bool outruns_job() const { return cut_passes > 0 && loop_counts_steps; }
};

/// `now` is when the process ended, or was last looked at.
StepSeries steps_of(const Timeline& timeline, const Marker& marker, double now);

}  // namespace perfrepro
