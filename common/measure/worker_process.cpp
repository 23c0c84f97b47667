#include "measure/worker_process.hpp"

#include <fmt/format.h>

#include <csignal>

#include "machine/memory.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/guardian.hpp"
#include "support/program_output.hpp"

namespace perfrepro {

WorkerProcess::WorkerProcess(Command command, std::shared_ptr<TemporaryFolder> folder)
    : folder_(std::move(folder)), kills_at_start_(out_of_memory_kills()) {
  command.environment.insert(guardian_mark());
  child_ = std::make_unique<Child>(command);
}

std::string WorkerProcess::next_event_line(double timeout_seconds) {
  constexpr std::size_t kKeptBytes = 2000;
  const Stopwatch waited;
  while (auto line = child_->next_line(timeout_seconds - waited.seconds())) {
    if (line->stream == Child::Stream::events) return std::move(line->text);
    printed_ += line->text + '\n';
    if (printed_.size() > kKeptBytes) printed_.erase(0, printed_.size() - kKeptBytes);
  }
  const std::string last_words = as_output(last_lines(printed_, 6));
  const auto [ending, cause] = cause_of_end(timeout_seconds);
  throw WorkerEnded(ending, cause + (last_words.empty() ? "" : "\n" + last_words));
}

std::pair<Fault::Ending, std::string> WorkerProcess::cause_of_end(double timeout_seconds) const {
  using Ending = Fault::Ending;
  const auto& status = child_->ended();
  if (!status)
    return {Ending::hung,
            fmt::format("hung: no progress for {:g} s, so it was stopped (see --timeout)",
                        timeout_seconds)};
  if (status->signal != SIGKILL)
    return {Ending::crashed,
            (status->signal != 0 ? "crashed with " : "ended early with ") + status->text()};
  if (out_of_memory_kills() > kills_at_start_)
    return {Ending::other, "out of memory: the kernel killed the process"};
  return {Ending::crashed, "killed from outside (SIGKILL), as by a memory limit or a scheduler"};
}

void WorkerProcess::send(const protocol::Request& request) {
  // A long request would not fit into the socket of a process that is stopped.
  if (std::exchange(is_held_, false)) child_->thaw();
  child_->send(protocol::to_line(request));
}

void WorkerProcess::hold() {
  child_->freeze();
  is_held_ = true;
}

protocol::Event WorkerProcess::next_event(double timeout_seconds) {
  try {
    protocol::Event event = protocol::parse_event(next_event_line(timeout_seconds));
    if (const auto* failed = std::get_if<protocol::Failed>(&event))
      throw CannotMeasure(failed->reason);
    return event;
  } catch (const BadInput& error) {
    throw CannotMeasure(std::string("the worker sent a garbled ") + error.what());
  }
}

void WorkerProcess::wait_for_exit(double timeout_seconds) {
  // In short waits, since its own children may hold its streams open.
  for (const Stopwatch waited; !child_->ended() && waited.seconds() < timeout_seconds;)
    child_->next_line(0.005);
}

}  // namespace perfrepro
