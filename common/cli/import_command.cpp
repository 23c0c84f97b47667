#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "ops/replay/import.hpp"
#include "studies/tracing.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

struct ImportArguments {
  Strings operands;
  ProjectOptions project;
  DeviceOptions device;
  PackageOptions packages;
  std::string output;
  Strings only;
  std::string json;
  std::string stack = "current";

  void declare(OptionList& list) {
    list.operands("TRACE|FILE.py", operands,
                  "A profiler trace with shapes (.json, .gz or .zst), or a Python workload");
    project.declare(list);
    list.output("-o,--output", output, "The replay file, a .json", /*is_required=*/true);
    list.texts("--only", "OP", only, "Keep just this op; * stands for any letters");
    declare_json(list, json);
    list.text("--stack", "STACK", stack, "Runs a Python file (default: current)");
    device.declare_with_threads(list);
    packages.declare(list);
  }
};

Trace capture_workload(const Context& context, const std::string& argument,
                       const std::string& stack_name) {
  const Workload workload = context.single_workload(argument);
  const StackResolver resolver = context.resolver({workload}, {stack_name});
  const Stack stack = provide_stack(resolver, resolver.plan(stack_name));
  const std::vector<Side> sides = prepare_workloads(context.installation, stack, {workload});
  const Subject& subject = sides.front().subject;
  if (subject.fault) subject.fault->raise();
  TracingPlan plan{{}, 1, /*for_replay=*/true};
  for (const auto& blank : subject.blank_measurements()) plan.cases.push_back(blank.name);
  progress("recording one call of " + join(plan.cases, ", "));
  std::optional<Trace> captured;
  trace_sides(sides, plan, context.default_measure_options({workload}, resolver, stack.device),
              [&](std::size_t /*side*/, Trace trace) { captured.emplace(std::move(trace)); });
  return *std::move(captured);
}

int import_command(const CommandLine& typed, const ImportArguments& arguments) {
  const Context context(typed, arguments.project, arguments.device, arguments.packages);
  if (arguments.operands.size() != 1) throw BadInput("import takes one TRACE or FILE.py");
  const std::string& source = arguments.operands[0];
  const bool is_python =
      ends_with(source, ".py") || ends_with(fs::path(source).parent_path().string(), ".py");
  if (!ends_with(lower_case(arguments.output), ".json"))
    throw BadInput(
        fmt::format("a replay file's name ends in .json, and '{}' does not", arguments.output));

  const Replay replay =
      replay_of(is_python ? capture_workload(context, source, arguments.stack) : read_trace(source),
                arguments.only, source);
  write_replay(arguments.output, replay);
  const std::string summary =
      fmt::format("wrote {}: {}, covering {:.1f}% of the {} of {}", arguments.output,
                  counted(replay.ops.size(), "distinct op"), 100 * replay.coverage(),
                  format_milliseconds(replay.traced_ms),
                  replay.traced_on == "cuda" ? "device time" : "time in ops on the CPU");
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
  write_requested_json(arguments.json, result);
  for (const auto& line : describe_left_out(replay)) print("left out: " + line + '\n');
  constexpr std::size_t kMostNamed = 6;
  if (!replay.custom_ops.empty())
    print("the custom ops, which the file does not name: " +
          first_few(replay.custom_ops, kMostNamed) + '\n');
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

}  // namespace

Subcommand import_subcommand() {
  return subcommand("import", "Make a replay file, which holds a model's ops and no data",
                    import_command);
}

}  // namespace perfrepro
