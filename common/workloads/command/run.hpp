#pragma once

#include <deque>
#include <memory>

#include "model/protocol.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "workloads/command/spec.hpp"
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
};

/// How often a long wait for a command is reported.
constexpr double kSecondsBetweenNews = 15;

/// Throws CannotMeasure if its program cannot be found.
CommandLaunch launch_command(const Preparation& preparation, const PythonLaunch& python);

/// Takes out what a command's process tells only its worker.
void drop_own_facts(Environment& loaded);

/// One run of a command. Whatever it has started ends with this object.
class CommandRun {
 public:
  /// `task` has the job's `mode`, and what that mode needs. With `listens`, one of its Python
  /// processes can send events.
  CommandRun(const CommandLaunch& launch, const protocol::Setup& setup, Json task, bool listens,
             const StringMap& variables = {});
  ~CommandRun();
  CommandRun(const CommandRun&) = delete;
  CommandRun& operator=(const CommandRun&) = delete;

  /// An event or a line that it printed. Nothing once it has ended, or after `seconds`.
  std::optional<Child::Line> next_line(double seconds);
  /// The same for events alone.
  std::optional<std::string> next_event(double seconds);
  void send(const protocol::Request& request);
  void hold();
  /// Makes a Python process that is still running answer a request.
  void ask_to_describe();

  [[nodiscard]] const std::optional<ExitStatus>& ended() const { return child_->ended(); }
  /// On the monotonic clock, in seconds.
  [[nodiscard]] double started_at() const { return started_at_; }
  /// Throws CannotMeasure with its last lines after the cause.
  [[noreturn]] void fail(const std::string& cause) const;
  /// The same for a command that has failed. `when` may be empty.
  [[noreturn]] void fail_with_status(const std::string& when) const;

 private:
  void signal_claimant(int number) const;

  TemporaryFolder folder_;
  Descriptor requests_;
  std::unique_ptr<Child> child_;
  double started_at_ = 0;
  std::deque<std::string> printed_;
  bool is_held_ = false;
};

}  // namespace perfrepro
