#pragma once

#include "workloads/command/run_length.hpp"

/// A command whose spans are recorded. The first process of a side is watched for long, to find the
/// shape of its job. Later ones go only as far as that one shows to be needed.
namespace perfrepro {

/// What the first process of a side has shown.
struct FirstRun {
  Environment environment;
  std::optional<Fault> fault = {};
  Strings notes = {};
  Footprint footprint = {};
  protocol::Company allowed_company = {};
  /// Handed out once.
  ProcessSamples samples = {};

  /// Those of its own timers that are cases, or the cases of its suite.
  std::vector<Timer> timers = {};
  bool is_suite = false;

  /// If it has no steps: why it is timed whole.
  std::string remark = {};
  /// See CaseNotes.
  std::size_t figures_seen = 0;
  std::optional<Marker> marker = {};
  JobShape shape = {};
  CaseNotes step_notes = {};
  CaseNotes job_notes = {};
  bool must_end = false;
  bool must_end_despite_drift = false;
  bool has_device_time = false;
  bool is_launch_bound = false;
  /// Passes over a loader are cut after this long; 0 if they are not.
  double cut_after = 0;
  double seconds_of_steps = 0;
  int rank = 0;
  bool steps_on_main_thread = true;
  /// The numbers of the steps that are not usual, and the fewest that warm a process up.
  std::vector<std::size_t> unusual_steps = {};
  std::size_t warm_up_steps = 0;
};

/// Throws CannotMeasure.
FirstRun watch_first_run(const CommandLaunch& launch, const protocol::Setup& setup,
                         SharedPlan& plan);

/// The cases `job` and `step`. Throws CannotMeasure.
ProcessSamples samples_of_run(const CommandLaunch& launch, const protocol::Setup& setup,
                              Watch& watch, const SeenRun& seen, FirstRun& first,
                              bool with_device_time);

/// The members that every request for a pass has; see perfrepro_worker/timeline/passes.py.
Json pass_request(const char* kind, const FirstRun& first);

}  // namespace perfrepro
