#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "ops/replay/import.hpp"
#include "studies/tracing.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"
#include "workloads/own_workloads.hpp"

namespace perfrepro {
namespace {

Trace capture_workload(const Context& context, const std::string& argument) {
  const Workload workload = context.single_workload(argument);
  const StackResolver resolver = context.resolver({workload}, {context.arguments.stack});
  const Stack stack = provide_stack(resolver, resolver.plan(context.arguments.stack));
  const Program program = prepare_programs(context.installation, stack, {workload}).front();
  program.require_ready();
  prepare_tracing(program, context.installation);
  Strings cases;
  for (const auto& blank : program.blank_measurements(stack.device)) cases.push_back(blank.name);
  const FileLock lock = lock_device(stack.device, resolver.gpu());
  progress("recording one call of " + join(cases, ", "));
  return TracingProcess(program, stack, context.measure_options({workload}, resolver, stack.device))
      .trace(cases, /*for_replay=*/true);
}

}  // namespace

int import_command(const Context& context) {
  const Arguments& arguments = context.arguments;
  if (arguments.operands.size() != 1) throw BadInput("import takes one TRACE or FILE.py");
  const std::string& source = arguments.operands[0];
  const bool is_python =
      ends_with(source, ".py") || ends_with(fs::path(source).parent_path().string(), ".py");
  std::error_code absent;
  for (const auto& written : {arguments.output, arguments.json}) {
    if (fs::equivalent(source, written, absent)) throw BadInput(source + " would be overwritten");
  }
  if (!ends_with(lower_case(arguments.output), ".json"))
    throw BadInput(
        fmt::format("a replay file's name ends in .json, and '{}' does not", arguments.output));
  if (fs::weakly_canonical(fs::absolute(arguments.output)) ==
      fs::weakly_canonical(fs::current_path() / arguments.json))
    throw BadInput("--json and -o must be two files");
  require_writable(arguments.output);

  const Replay replay = replay_of(
      is_python ? capture_workload(context, source) : read_trace(source), arguments.only, source);
  write_replay(arguments.output, replay);
  const std::string summary =
      fmt::format("wrote {}: {}, covering {:.1f}% of the {} of {}", arguments.output,
                  counted(replay.ops.size(), "distinct op"), 100 * replay.coverage(),
                  format_milliseconds(replay.traced_ms),
                  replay.traced_on == "cuda" ? "device time" : "time in ops on the CPU");
  if (!arguments.json.empty()) {
    Provenance provenance;
    context.stamp(provenance);
    Json result = result_header("import", provenance);
    result.update({{"summary", summary},
                   {"notes", replay.notes},
                   {"coverage", round_to_digits(replay.coverage(), 4)},
                   {"traced_on", replay.traced_on},
                   {"traced_ms", round_to_digits(replay.traced_ms, 4)},
                   {"distinct_ops", replay.ops.size()},
                   {"left_out", to_json(replay.left_out)}});
    write_json_file(arguments.json, result);
  }
  for (const auto& line : describe_left_out(replay)) print("left out: " + line + '\n');
  for (const auto& [key, value] : replay.settings)
    print(fmt::format("the trace shows {}={}\n", key, value));
  for (const auto& note : replay.notes) print("note: " + note + '\n');
  print(
      "The file holds no weights, data, paths or names of yours. Its shapes still tell something "
      "of\n"
      "the architecture: read it before you share it, and keep only what matters with --only "
      "OP.\n" +
      summary + '\n');
  return 0;
}

}  // namespace perfrepro
