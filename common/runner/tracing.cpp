#include "runner/tracing.hpp"

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

Trace trace_cases(const Program& program, const Stack& stack, const MeasureOptions& options,
                  const Strings& cases, bool for_replay) {
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "profile.json";
  const auto worker = start_worker(program, stack, options);
  worker->send({{"cases", cases},
                {"trace", file.string()},
                {"for_replay", for_replay},
                {"brief", !program.summands.empty()}});
  for (;;) {
    const JsonNode event = worker->next_event();
    const std::string kind = event.at("event").text();
    if (kind == "done") break;
    if (kind == "ready") worker->set_timeout(options.timeout_seconds);
    if (kind != "skipped") continue;
    if (!event.find("case") || cases.size() == 1) throw CannotRunHere(event.text_of("reason"));
    progress(event.text_of("case") + " is skipped: " + event.text_of("reason"));
  }
  worker->wait_for_exit();
  return read_trace(file);
}

}  // namespace perfrepro
