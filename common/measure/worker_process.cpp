#include "measure/worker_process.hpp"

#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "machine/memory.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"

namespace perfrepro {

WorkerProcess::WorkerProcess(const Command& command, const Json& first_request,
                             double timeout_seconds)
    : child_(command), timeout_seconds_(timeout_seconds), kills_at_start_(out_of_memory_kills()) {
  send(first_request);
  ++alive_;
}

void WorkerProcess::send(const Json& request) const { child_.send(json_line(request)); }

void WorkerProcess::hold() {
  child_.freeze();
  is_held_ = true;
}

void WorkerProcess::go_on() {
  if (!std::exchange(is_held_, false)) return;
  send(Json::object());
  child_.thaw();
}

JsonNode WorkerProcess::next_event() {
  constexpr std::size_t kKeptBytes = 2000;
  const Stopwatch waited;
  while (auto line = child_.next_line(timeout_seconds_ - waited.seconds())) {
    if (line->stream != Child::Stream::events) {
      printed_ += line->text + '\n';
      if (printed_.size() > kKeptBytes) printed_.erase(0, printed_.size() - kKeptBytes);
      continue;
    }
    try {
      JsonNode event = JsonNode::parse(std::move(line->text), "event");
      if (event.at("event").text() == "failed") throw CannotMeasure(event.text_of("reason"));
      return event;
    } catch (const BadInput& error) {
      throw CannotMeasure(std::string("the worker sent a garbled ") + error.what());
    }
  }
  const std::string last_words = last_lines(printed_, 6);
  throw CannotMeasure(cause_of_end() + (last_words.empty() ? "" : "\n" + last_words));
}

std::string WorkerProcess::cause_of_end() const {
  const auto& status = child_.ended();
  if (!status) {
    return fmt::format("hung: no progress for {:g} s, so it was stopped (see --timeout)",
                       timeout_seconds_);
  }
  if (status->signal == SIGKILL) {
    return out_of_memory_kills() > kills_at_start_
               ? "out of memory: the kernel killed the process"
               : "killed from outside (SIGKILL), as by a memory limit or a scheduler";
  }
  return (status->signal != 0 ? "crashed with " : "ended early with ") + status->text();
}

void WorkerProcess::wait_for_exit() {
  for (const Stopwatch waited; child_.next_line(timeout_seconds_ - waited.seconds());) {
  }
}

JsonNode list_cases(const Command& command) {
  constexpr double kTimeoutSeconds = 300;
  WorkerProcess worker(command, {{"list", true}}, kTimeoutSeconds);
  JsonNode event = worker.next_event();
  if (event.at("event").text() == "skipped") throw CannotRunHere(event.text_of("reason"));
  return event;
}

}  // namespace perfrepro
