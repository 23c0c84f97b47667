#include "studies/tracing.hpp"

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

TracingProcess::TracingProcess(const Program& program, const Stack& stack,
                               const MeasureOptions& options)
    : worker_(start_worker(program, stack, options)),
      timeout_seconds_(options.timeout_seconds),
      is_brief_(!program.summands.empty()) {}

void TracingProcess::wait_until_idle() {
  while (!is_idle_) {
    const JsonNode event = worker_->next_event();
    if (event.at("event").text() == "skipped") throw CannotRunHere(event.text_of("reason"));
    is_idle_ = event.at("event").text() == "ready";
  }
  worker_->set_timeout(timeout_seconds_);
}

Trace TracingProcess::trace(const Strings& cases, bool for_replay) {
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "profile.json";
  wait_until_idle();
  worker_->send({{"cases", cases},
                 {"trace", file.string()},
                 {"for_replay", for_replay},
                 {"brief", is_brief_}});
  for (JsonNode event = worker_->next_event(); event.at("event").text() != "done";
       event = worker_->next_event()) {
    if (event.at("event").text() != "skipped") continue;
    if (cases.size() == 1) throw CannotRunHere(event.text_of("reason"));
    progress(event.text_of("case") + " is skipped: " + event.text_of("reason"));
  }
  worker_->wait_for_exit();
  return read_trace(file);
}

}  // namespace perfrepro
