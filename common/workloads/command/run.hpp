#pragma once

#include <deque>
#include <memory>

#include "judge/job/marker.hpp"
#include "judge/job/timers.hpp"
#include "model/protocol.hpp"
#include "model/timeline.hpp"
#include "support/clock.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "workloads/command/spec.hpp"
#include "workloads/command/turn_pipes.hpp"
#include "workloads/python_launch.hpp"

namespace perfrepro {

/// A command, ready to be started on one stack.
struct CommandLaunch {
  CommandSpec spec;
  std::string workload;
  Command command;
  /// What its Python processes need; see perfrepro_worker/command.py.
  StringMap job;
  /// Of the checkout that it starts in, if any.
  std::string commit = {};
  std::optional<Command> server = {};
};

/// The samples that one process gives, by their cases' names within the workload.
using ProcessSamples = std::map<std::string, protocol::Sampled>;

/// Throws CannotMeasure if its program cannot be found.
CommandLaunch launch_command(const Preparation& preparation, const PythonLaunch& python);

/// What the Python processes of a run do besides their work.
struct RunPlan {
  /// Each writes the spans of its steps to a file.
  bool records_steps = false;
  /// They say what they have loaded when they end, or when they are asked.
  bool describes = false;
  bool has_empty_compile_cache = false;
  /// If set, it pauses at the end of its first step, and of the first after each such time. With
  /// the kind `timer`, it pauses before its timers and the cases of its suite.
  std::optional<Marker> pauses_at = {};
  double turn_seconds = 0;
  /// The same for its own timers and the cases of its suite: all of those, or `only` these.
  bool records_timers = false;
  Strings only = {};
  /// The start of the timer whose Python is profiled.
  std::string profiled = {};
};

/// What a process has loaded.
struct Description {
  Environment environment;
  /// Set if the stack's settings did not hold.
  std::optional<Fault> fault = {};
  Phases compile_phases = {};
  /// What telling this took.
  double seconds = 0;
};

/// One run of a command. Whatever it has started ends with this object. Its Python processes find
/// `job.json` and `requests.json` in a folder of its own, and leave their files there.
class CommandRun {
 public:
  CommandRun(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan);
  ~CommandRun();
  CommandRun(const CommandRun&) = delete;
  CommandRun& operator=(const CommandRun&) = delete;

  /// A line that it printed. Nothing once it has ended, or after `seconds`.
  std::optional<Child::Line> next_line(double seconds);
  /// Returns sooner if it ends or pauses.
  void wait(double seconds);
  [[nodiscard]] bool is_paused() const { return is_paused_; }
  [[nodiscard]] Pause last_pause() const { return last_pause_; }
  void pause();
  void resume(int core = -1);

  /// What each process has recorded so far.
  const std::map<pid_t, Timeline>& timelines();
  /// Those of all its processes.
  std::vector<Timer> timers(TimerNames& names);
  /// Adds to what is asked of it, or makes a list longer.
  void request(const std::string& name, const Json& value);
  /// The details of the pass that was asked for. Nothing if it ends or times out first.
  std::optional<JsonNode> await_pass();
  /// Of this process if it answers in time, and else of another; or of the machine alone.
  Description describe(pid_t process, double seconds);

  [[nodiscard]] fs::path scratch() const { return folder_.path() / "scratch"; }
  [[nodiscard]] pid_t process() const { return child_->id(); }
  [[nodiscard]] const std::optional<ExitStatus>& ended() const { return child_->ended(); }
  /// From its start until now or until its end, less the pauses in its timelines.
  [[nodiscard]] double seconds() const;
  /// Throws CannotMeasure with its last lines after the cause.
  [[noreturn]] void fail(const std::string& cause) const;
  /// The same for a command that has failed. `when` may be empty.
  [[noreturn]] void fail_with_status(const std::string& when) const;

 private:
  [[nodiscard]] std::vector<fs::path> files_ending(const char* extension) const;

  const CommandLaunch& launch_;
  protocol::Setup setup_;
  TemporaryFolder folder_;
  StringMap requests_;
  std::unique_ptr<Child> child_;
  Stopwatch clock_;
  /// On the monotonic clock, which the spans are on.
  double started_at_ = 0;
  std::optional<double> lifetime_;
  std::optional<TurnPipes> turns_;
  bool is_paused_ = false;
  Pause last_pause_;
  /// Only one of its processes ever pauses.
  OwnClock own_clock_{0};
  std::deque<std::string> printed_;
  std::map<pid_t, Timeline> timelines_;
  std::map<pid_t, std::streamoff> bytes_read_;
};

/// A run of a command that may share its round with one of the other side.
class RunInTurns {
 public:
  virtual ~RunInTurns() = default;

  /// Lets it run until its turn ends. Its last turn gives its samples. Throws CannotMeasure.
  virtual std::optional<ProcessSamples> take_turn() = 0;
  /// 0 while it starts. Whichever side has less is to go next.
  [[nodiscard]] virtual int progress() const = 0;
};

}  // namespace perfrepro
