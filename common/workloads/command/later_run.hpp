#pragma once

#include "workloads/command/job.hpp"

namespace perfrepro {

/// A process of a job after the first, which goes only as far as that one shows to be needed.
///
/// A shared machine changes its speed from second to second. So two sides start together, pause at
/// the end of their first steps, and then take turns, as far as `company` allows each of these.
class LaterRun final : public RunInTurns {
 public:
  LaterRun(const CommandLaunch& launch, const protocol::Setup& setup, FirstRun& first,
           SharedPlan& plan, const Round& round, protocol::Company company);

  /// The samples are of the cases `job` and `step`, and of its timers.
  std::optional<ProcessSamples> take_turn() override;
  /// The milliseconds of its turns.
  [[nodiscard]] int progress() const override;

 private:
  [[nodiscard]] bool is_far_enough(const SeenRun& seen, bool allows_for_drift) const;
  bool has_enough(const SeenRun& seen);
  bool has_read_timers();
  void compare_pace_with_partner();

  const CommandLaunch& launch_;
  const protocol::Setup& setup_;
  FirstRun& first_;
  SharedPlan& plan_;
  const Round& round_;
  protocol::Company company_;
  Watch watch_;
  /// On the run's own clock.
  std::optional<double> first_pause_;
  double last_pause_ = 0;
  /// As the plan was when the round began, so that both sides go equally far.
  bool stops_early_;
  /// The job as projected when it could have stopped early.
  std::optional<double> early_seconds_;
};

}  // namespace perfrepro
