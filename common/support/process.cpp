#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/guardian.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"
#include "support/queue.hpp"

namespace perfrepro {
namespace {

[[noreturn]] void fail_to_start(const std::string& program, const std::string& cause) {
  throw CannotMeasure(fmt::format("cannot start {}: {}", program, cause));
}

Strings environment_with(const StringMap& changes) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (changes.count(text.substr(0, text.find('='))) == 0) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Moves a descriptor above those that the child's streams will take, so that none is overwritten.
Descriptor out_of_the_way(int number) {
  const Descriptor original(number);
  return Descriptor(fcntl(original.get(), F_DUPFD_CLOEXEC, kLauncherDescriptor + 1));
}

Completed collect(const Command& command, const std::function<void(const Completed&)>& on_tick) {
  Child child(command);
  child.close_input();
  Completed completed;
  for (;;) {
    if (const auto line = child.next_line(1)) {
      if (line->stream == Child::Stream::output) completed.output += line->text + '\n';
      completed.log += line->text + '\n';
    } else if (child.ended()) {
      completed.status = *child.ended();
      return completed;
    }
    on_tick(completed);
  }
}

}  // namespace

std::string ExitStatus::text() const {
  return signal != 0 ? fmt::format("signal {} ({})", signal, strsignal(signal))
                     : fmt::format("exit status {}", code);
}

Child::Ends Child::open_streams(const std::string& name) {
  Ends child_ends;
  std::array<int, 2> ends{};
  // A socket, because writing to one can be told not to raise SIGPIPE.
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to_start(name, std::strerror(errno));
  }
  input_ = Descriptor(ends[0]);
  child_ends[0] = out_of_the_way(ends[1]);
  for (std::size_t index = 0; index < streams_.size(); ++index) {
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(name, std::strerror(errno));
    streams_.at(index) = Descriptor(ends[0]);
    child_ends.at(index + 1) = out_of_the_way(ends[1]);
  }
  return child_ends;
}

Child::Child(const Command& command) {
  const std::string& name = command.arguments.at(0);
  const auto program = includes(name, "/") ? std::optional<fs::path>(name) : find_program(name);
  if (!program) fail_to_start(name, "it is not on PATH");
  if (access(program->c_str(), X_OK) != 0) fail_to_start(name, std::strerror(errno));

  const Ends child_ends = open_streams(name);
  Strings arguments = command.launcher;
  std::array<int, 2> report = {-1, -1};
  if (!arguments.empty()) {
    arguments.push_back(*program);
    if (pipe2(report.data(), O_CLOEXEC) != 0) fail_to_start(name, std::strerror(errno));
  }
  const Descriptor our_end(report[0]);
  Descriptor launchers_end = out_of_the_way(report[1]);
  const std::string first = arguments.empty() ? program->string() : arguments[0];
  arguments += command.arguments;
  Strings environment = environment_with(command.environment);
  const auto argv = pointers_to(arguments);
  const auto envp = pointers_to(environment);
  pid_ = fork();
  if (pid_ < 0) fail_to_start(name, std::strerror(errno));
  if (pid_ == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // for when this process is killed outright
    int number = 0;
    for (const auto& end : child_ends) dup2(end.get(), number++);
    if (launchers_end) dup2(launchers_end.get(), kLauncherDescriptor);
    if (command.folder.empty() || chdir(command.folder.c_str()) == 0)
      execve(first.c_str(), argv.data(), envp.data());
    perror(first.c_str());
    _exit(127);
  }
  setpgid(pid_, pid_);
  guard_process_group(pid_);
  launchers_end.reset();
  if (our_end) await_launch(our_end, name);
}

void Child::await_launch(const Descriptor& report, const std::string& name) {
  const std::string text = report.read_all();
  helper_ = std::atoi(text.c_str());
  const std::string failure = helper_ > 0 ? text.substr(text.find('\n') + 1) : text;
  if (failure.empty()) return;
  end();
  fail_to_start(name, failure);
}

Child::~Child() { end(); }

void Child::end() {
  if (!status_ && pid_ > 0) {
    // A build tool needs a moment to stop the compilers that it put in other groups.
    kill(-pid_, SIGTERM);
    thaw();
    for (const Stopwatch grace; !has_exited() && grace.seconds() < 0.5;) usleep(1000);
    reap();
  }
  // Its cleaning up must not run beside the next timing.
  while (helper_ > 0 && waitpid(helper_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Child::kill_at_once() {
  if (!status_ && pid_ > 0) reap();
}

void Child::freeze() const {
  if (!status_ && pid_ > 0) kill(-pid_, SIGSTOP);
}

void Child::thaw() const {
  if (!status_ && pid_ > 0) kill(-pid_, SIGCONT);
}

void Child::send(const std::string& line) const {
  const std::string whole = line + '\n';
  for (std::size_t sent = 0; sent < whole.size();) {
    const ssize_t count = ::send(input_.get(), &whole[sent], whole.size() - sent, MSG_NOSIGNAL);
    if (count < 0) return;
    sent += static_cast<std::size_t>(count);
  }
}

std::optional<Child::Line> Child::next_line(double seconds) {
  for (const Stopwatch waited; lines_.empty() && !status_ && waited.seconds() < seconds;) {
    throw_if_interrupted();
    const bool all_closed = !streams_[0] && !streams_[1] && !streams_[2];
    if (read_available(all_closed ? 1 : static_cast<int>(std::clamp(seconds * 1e3, 1.0, 100.0))) ||
        !has_exited())
      continue;
    reap();
    while (read_available(0)) {
    }
  }
  if (lines_.empty()) return std::nullopt;
  Line line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

bool Child::read_available(int wait_milliseconds) {
  constexpr std::size_t kLongestPrintedLine = 1 << 26;
  std::array<pollfd, 3> waits{};
  for (std::size_t index = 0; index < waits.size(); ++index) {
    waits.at(index) = {streams_.at(index).get(), POLLIN, 0};
  }
  if (poll(waits.data(), waits.size(), wait_milliseconds) <= 0) return false;
  for (std::size_t index = 0; index < waits.size(); ++index) {
    if (waits.at(index).revents == 0) continue;
    const auto stream = static_cast<Stream>(index);
    std::string& text = unfinished_.at(index);
    std::array<char, 1 << 16> block;  // NOLINT(*-member-init): read() fills it
    const ssize_t count = read(waits.at(index).fd, block.data(), block.size());
    for (ssize_t at = 0; at < count; ++at) {
      // A progress bar ends its lines with a carriage return alone.
      if (block.at(at) == '\n' || (block.at(at) == '\r' && splits_at_returns_)) {
        lines_.push_back({stream, std::exchange(text, {})});
      } else {
        text += block.at(at);
      }
    }
    if (count <= 0) streams_.at(index).reset();
    if ((count <= 0 && !text.empty()) || text.size() > kLongestPrintedLine) {
      lines_.push_back({stream, std::exchange(text, {})});
    }
  }
  return true;
}

bool Child::has_exited() const {
  siginfo_t info{};
  // WNOWAIT keeps the group's number reserved until reap() has signalled it.
  return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

void Child::reap() {
  kill(-pid_, SIGKILL);
  int raw = 0;
  release_process_group(pid_);
  waitpid(pid_, &raw, 0);
  while (waitpid(-pid_, nullptr, 0) > 0) {  // its orphans, if they have become ours
  }
  status_ = WIFSIGNALED(raw) ? ExitStatus{0, WTERMSIG(raw)} : ExitStatus{WEXITSTATUS(raw), 0};
}

Completed run_command(const Command& command) {
  return collect(command, [](const Completed& /*so_far*/) {});
}

Completed run_with_progress(const Command& command, const std::string& doing) {
  constexpr std::size_t kShownLetters = 70;
  const ActivityTicket ticket(Activity::building);
  const Stopwatch elapsed;
  double next_news = kSecondsBetweenNews;
  return collect(command, [&](const Completed& so_far) {
    if (elapsed.seconds() < next_news) return;
    next_news += kSecondsBetweenNews;
    progress(fmt::format("  {}, {:.0f} s: {}", doing, elapsed.seconds(),
                         so_far.last_words(1).substr(0, kShownLetters)));
  });
}

}  // namespace perfrepro
