#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "report/ctest_output.hpp"
#include "report/reasons.hpp"
#include "report/terminal.hpp"
#include "studies/baseline.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct RunArguments {
  SelectionOptions selection;
  MeasuringOptions measuring;
  int processes = 0;

  void declare(OptionList& list) {
    selection.declare(list);
    measuring.declare(list,
                      "Allow this much over the recorded figures, in place of the stored limits");
    list.count("--processes", processes, "Measure in at least this many (default 3)");
  }
};

RunResult unmeasured_run(const std::string& stack, const Workloads& workloads, const Fault& fault) {
  std::vector<Measurement> measurements;
  for (const auto& workload : workloads) {
    for (auto& measurement : unmeasured(workload, fault))
      measurements.push_back(std::move(measurement));
  }
  return unjudged_run({stack}, measurements);
}

/// Limits that no longer apply because a file was moved must not vanish unnoticed.
void note_limits_of_namesakes(RunResult& result, const ThresholdStore& store) {
  for (const auto& [name, path] : result.workload_files) {
    const Strings others = store.namesakes_with_limits(name, path, result.measured.environment);
    if (others.empty()) continue;
    result.notes.push_back(
        "the stored limits of " + name + " were not applied, because they were recorded for " +
        join(others, ", ") + " (`perfrepro record` stores limits for this workload)");
  }
}

int run_and_judge(const CommandLine& typed, const RunArguments& arguments) {
  const MeasuringContext context(typed, arguments.measuring);
  const SelectionOptions& selection = arguments.selection;
  const Workloads workloads = context.workloads(selection.workloads, selection.labels);
  const ThresholdStore store = context.thresholds(workloads, /*for_recording=*/false);
  RunOptions options;
  options.metric = context.metric;
  options.margin = context.tolerance;
  options.fewest_processes = std::max<std::size_t>(options.fewest_processes, arguments.processes);
  RunResult result = measure_workloads(context, selection.stack, workloads, store, options);
  note_limits_of_namesakes(result, store);

  if (Matrix(context.installation.matrix).parse(selection.stack).is_plain_current()) {
    if (!result.provenance.interrupted) {
      store_missing_baselines(result, store, context.metric.value_or(Metric::wall));
    }
  } else if (contains(verdicts_of(result), Verdict::unchecked)) {
    result.notes.emplace_back(
        "only a run of plain `current` stores a local baseline; `perfrepro compare` needs none");
  }
  put_into_words(result);
  const std::string saved = context.save(to_json(result));
  print_for_ctest(ctest_tags(result));
  print(describe(result) + advise(result, context.invocation(context.options.thresholds), saved) +
        result.summary + '\n');
  return context.status(verdicts_of(result), result.provenance);
}

}  // namespace

RunResult measure_workloads(const MeasuringContext& context, const std::string& stack_name,
                            const Workloads& workloads, const ThresholdStore& store,
                            RunOptions options) {
  const StackResolver resolver = context.resolver(workloads, {stack_name});
  RunResult result;
  try {
    const Stack stack = provide_stack(resolver, resolver.plan(stack_name));
    const auto sides = prepare_workloads(context.installation, stack, workloads);
    options.measure = context.measure_options(workloads, resolver, stack.device);
    result = run_sides(sides, store, options);
  } catch (const CannotRunHere& error) {
    result = unmeasured_run(stack_name, workloads, {Verdict::skipped, error.what()});
  } catch (const CannotMeasure& error) {
    result = unmeasured_run(stack_name, workloads, {Verdict::error, error.what()});
  }
  context.stamp(result.provenance);
  return result;
}

Subcommand run_subcommand() {
  return subcommand("run", "Measure, and judge against the thresholds", run_and_judge);
}

}  // namespace perfrepro
