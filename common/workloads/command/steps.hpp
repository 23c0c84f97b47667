#pragma once

#include "measure/sampler.hpp"
#include "workloads/command/run.hpp"

/// A command whose steps are timed.
namespace perfrepro {

/// What marks a script's steps.
struct StepPlan {
  /// As perfrepro_worker/step_finder.py gave it, for the runs that follow. Empty if it has none.
  std::string json;
  /// What was taken for a step, or why nothing was.
  std::string remark;
  bool uses_gpu = false;
  bool compiles = false;
};

/// Runs the command until its steps are plain, or to its end. Throws CannotMeasure.
StepPlan find_steps(const CommandLaunch& launch, const protocol::Setup& setup);

/// The workers that share a `compile_cache` have the same `parent`, which is 0 if it does not
/// compile. One that `starts_alone` waits until its first event is asked for.
struct StepWorkerStart {
  std::shared_ptr<TemporaryFolder> compile_cache;
  int parent = 0;
  bool starts_alone = false;
  /// See Round::stretch.
  double least_stretch = 1;
};

std::unique_ptr<Worker> start_step_worker(const CommandLaunch& launch, const StepPlan& plan,
                                          const StepWorkerStart& start);

}  // namespace perfrepro
