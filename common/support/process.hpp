#pragma once

#include <sys/types.h>

#include <array>
#include <deque>
#include <optional>
#include <string>

#include "support/descriptor.hpp"
#include "support/program_output.hpp"
#include "support/text.hpp"

namespace perfrepro {

struct Command {
  Strings arguments;
  /// Set on top of this process's environment.
  StringMap environment = {};
  /// Where it starts; by default, where this process is.
  std::string folder = {};
  /// A program with its options, which is given the program's path and arguments and becomes it. On
  /// kLauncherDescriptor it writes a line with the number of a helper that it has made our child,
  /// and then why it gave up, if it did. The helper ends by itself after the program.
  Strings launcher = {};
};

struct ExitStatus {
  int code = 0;
  int signal = 0;

  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
  /// "exit status 3", "signal 11 (Segmentation fault)".
  [[nodiscard]] std::string text() const;
};

/// Events have a descriptor of their own, so that nothing a workload prints can be taken for one.
constexpr int kEventDescriptor = 3;
constexpr int kLauncherDescriptor = 4;

/// A program in a process group of its own. The whole group ends with this object.
class Child {
 public:
  enum class Stream { output, errors, events };
  struct Line {
    Stream stream;
    std::string text;
  };

  explicit Child(const Command& command);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Writes a line to standard input. A child that has ended shows in `ended`, not here.
  void send(const std::string& line) const;
  void close_input() { input_.reset(); }

  void split_lines_at_returns() { splits_at_returns_ = true; }

  /// With no chance for it to clean up.
  void kill_at_once();
  /// Stops the whole group from running, and lets it go on.
  void freeze() const;
  void thaw() const;

  /// The next line, or nothing once the child has ended or `seconds` have passed.
  std::optional<Line> next_line(double seconds);

  [[nodiscard]] pid_t id() const { return pid_; }
  /// Set once the child has ended.
  [[nodiscard]] const std::optional<ExitStatus>& ended() const { return status_; }

 private:
  using Ends = std::array<Descriptor, 4>;

  /// Returns the ends that are the child's.
  Ends open_streams(const std::string& name);
  void await_launch(const Descriptor& report, const std::string& name);
  void end();
  bool read_available(int wait_milliseconds);
  [[nodiscard]] bool has_exited() const;
  void reap();

  pid_t pid_ = -1;
  pid_t helper_ = -1;
  Descriptor input_;
  std::array<Descriptor, 3> streams_;
  std::array<std::string, 3> unfinished_;
  bool splits_at_returns_ = false;
  std::deque<Line> lines_;
  std::optional<ExitStatus> status_;
};

struct Completed {
  ExitStatus status;
  std::string output;
  /// Standard output and standard error together.
  std::string log;

  /// The end of the log, for a message.
  [[nodiscard]] std::string last_words(std::size_t lines) const {
    return as_output(last_lines(log, lines));
  }
};

Completed run_command(const Command& command);

/// As run_command, and says every few seconds that it is still `doing` it, with its latest line.
/// It is for long and heavy work, so it waits while another perfrepro is timing.
Completed run_with_progress(const Command& command, const std::string& doing);

}  // namespace perfrepro
