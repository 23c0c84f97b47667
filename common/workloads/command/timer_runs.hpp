#pragma once

#include "workloads/command/job.hpp"

/// A command's own timers, and the cases of its suite.
namespace perfrepro {

/// Sets `first.timers` from its first run. The first side decides for all.
void choose_timers(Watch& watch, const SeenRun& seen, FirstRun& first, SharedPlan& plan);

/// For a command that has ended, and is measured by its timers and not by steps. Throws
/// CannotMeasure if it is a suite with no case.
void plan_timer_runs(const CommandLaunch& launch, Watch& watch, FirstRun& first);

/// To the samples of a run with steps. A timer around each step is compared for equal work too.
void add_timers_beside_steps(ProcessSamples& samples, const std::vector<Timer>& timers,
                             const SeenRun& seen);

/// Those that are among the cases of a round.
Strings timers_among(const Strings& cases, const FirstRun& first);

/// A later process of a command that has timers and no steps. It runs to its end.
class TimerRun final : public RunInTurns {
 public:
  TimerRun(const CommandLaunch& launch, const protocol::Setup& setup, FirstRun& first,
           SharedPlan& plan, const Round& round, protocol::Company company);

  std::optional<ProcessSamples> take_turn() override;
  [[nodiscard]] int progress() const override { return progress_; }

 private:
  FirstRun& first_;
  SharedPlan& plan_;
  protocol::Company company_;
  Watch watch_;
  int progress_ = 0;
};

}  // namespace perfrepro
