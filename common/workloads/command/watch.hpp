#pragma once

#include "judge/job/projection.hpp"
#include "model/sample_signs.hpp"
#include "workloads/command/run.hpp"

namespace perfrepro {

/// What has been seen of one run of a command.
struct SeenRun {
  /// Of the process whose steps are timed: the lowest rank that has any.
  pid_t process = 0;
  const Timeline* timeline = nullptr;
  std::optional<Marker> marker = {};
  StepSeries series = {};
  /// The timelines of all processes that take these steps, by rank.
  std::map<int, const Timeline*> ranks = {};
  std::size_t stepping_processes = 0;
  double seconds = 0;
  bool has_ended = false;
  /// Only its timers and its suite's cases mean anything; see judge/job/timers.hpp.
  bool is_suite = false;

  /// Since the end of the first step.
  [[nodiscard]] double seconds_of_steps() const {
    return series.steps.empty() ? 0 : series.steps.back().end - series.steps.front().end;
  }
};

/// Starts a command with its spans recorded, and follows them.
class Watch {
 public:
  /// `preferred` is the marker of the other side.
  Watch(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan,
        std::optional<Marker> preferred);

  /// Until it has ended well, or until `has_enough` of a program that has steps. Throws
  /// CannotMeasure if it fails or hangs.
  const SeenRun& until(const std::function<bool(const SeenRun&)>& has_enough);
  /// A moment of that wait, which also ends if the program pauses. True if the wait is over.
  bool advance(const std::function<bool(const SeenRun&)>& has_enough);
  [[nodiscard]] const SeenRun& seen() const { return seen_; }

  /// Ends the present pass over a loader if that has taken this long, and would take as long again.
  /// Ranks would have to end it at the same batch, so only a single process is cut.
  void cut_pass_after(double seconds);
  [[nodiscard]] bool has_cut() const { return !cut_.empty(); }

  /// The most that all its other processes were seen to hold together.
  [[nodiscard]] double mebibytes_of_others() const { return mebibytes_of_others_; }
  /// It holds only what disturbed the steps.
  [[nodiscard]] const Sample& disturbed() const { return disturbed_; }
  [[nodiscard]] CommandRun& run() { return run_; }

 private:
  void look();
  void look_at_machine();

  const CommandSpec& spec_;
  std::optional<Marker> preferred_;
  CommandRun run_;
  SeenRun seen_;
  std::vector<int> cut_;
  double mebibytes_of_others_ = 0;
  std::optional<CpuMonitor> cpu_monitor_;
  Sample disturbed_;
  double looked_at_machine_ = 0;
  /// On the run's own clock.
  double next_look_ = 0;
  double told_at_ = 0;
  double last_sign_of_life_ = 0;
};

}  // namespace perfrepro
