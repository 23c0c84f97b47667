#pragma once

#include "workloads/command/watch.hpp"

/// How far the processes of a job are run.
namespace perfrepro {

/// A program that ends after fewer is timed whole. One that goes on is given this many, unless they
/// take too long.
constexpr std::size_t kFewestSteps = 12;

/// Every process is timed for at least this long, warm-up included. Beside a partner, more
/// processes tell more than longer ones, since what is left of the noise lies between processes.
constexpr double kLeastSeconds = 1.5;
constexpr double kLeastSecondsBesidePartner = 0.5;

constexpr double kPatienceSeconds = 10;

bool has_fewest_steps(std::size_t steps, double seconds, double least_seconds);

/// What the sides of one command have in common, so that they time the same thing.
struct SharedPlan {
  /// Set by the first side.
  std::optional<bool> has_steps = {};
  std::optional<Marker> marker = {};
  /// The sides whose first processes have taken steps, and whether any of those was seen to end.
  std::size_t sides_seen = 0;
  bool has_ended = false;
  /// The most that any side needs; see steps_needed.
  double steps_needed = 0;
  bool must_end = false;
  /// A process must end to have read all the timers that are cases.
  bool timers_need_end = false;
  /// One process cannot tell a change in its own pace from one in the machine's, but two that take
  /// turns can. Once a pair has shown that the ratio holds early, this many steps are enough.
  double early_steps = 0;
  bool ratio_holds_early = false;
  /// Of the process of this round that ended first.
  std::optional<EarlyAndLate> partner = {};
  std::size_t figures_needed = 0;
  TimerNames timer_names = {};
  /// Of the last turn at a timer.
  int last_core = -1;
  /// Those that the first side has as cases.
  std::optional<Strings> timers = {};
  /// How far a profile of the job goes, unless it must end: through two cycles at least.
  double steps_explained = 0;
};

/// The first process is watched for its allowance, or for a quarter of it if the job repeats itself
/// by then. It gets twice as long if its end, or an optimizer's first step, is to come within that.
/// A third side is searched for a known change, so a job that repeats goes only as far as that lay.
struct FirstRunRule {
  struct Decision {
    bool cuts_passes = false;
    bool has_enough = false;
  };

  const SharedPlan& plan;
  double allowance_seconds = 0;
  double timeout_seconds = 0;

  /// Several cycles then fit, each with its validation.
  [[nodiscard]] double cut_after() const { return std::max(kLeastSeconds, allowance_seconds / 6); }
  /// The run has at least two steps.
  [[nodiscard]] Decision decide(const SeenRun& seen, bool has_cut) const;
};

}  // namespace perfrepro
