#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "report/ctest_output.hpp"
#include "report/summary.hpp"
#include "report/terminal.hpp"
#include "studies/baseline.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

RunResult unmeasured_run(const std::string& stack, const Workloads& workloads, const Fault& fault) {
  std::vector<Measurement> measurements;
  for (const auto& workload : workloads) {
    for (auto& measurement : unmeasured(workload, fault))
      measurements.push_back(std::move(measurement));
  }
  return unjudged_run({stack}, measurements);
}

}  // namespace

Stack provide_stack(const StackResolver& resolver, const StackPlan& plan) {
  for (const auto& note : plan.notes) progress(plan.spec.text + ": " + note);
  return resolver.provide(plan);
}

RunResult measure_workloads(const Context& context, const Workloads& workloads,
                            const ThresholdStore& store, RunOptions options) {
  const std::string& name = context.arguments.stack;
  const StackResolver resolver = context.resolver(workloads, {name});
  RunResult result;
  try {
    const Stack stack = provide_stack(resolver, resolver.plan(name));
    const auto programs = prepare_programs(context.installation, stack, workloads);
    options.measure = context.measure_options(workloads, resolver, stack.device);
    const FileLock lock = lock_device(stack.device, resolver.gpu());
    result = run_programs(programs, stack, store, options);
  } catch (const CannotRunHere& error) {
    result = unmeasured_run(name, workloads, {Verdict::skipped, error.what()});
  } catch (const CannotMeasure& error) {
    result = unmeasured_run(name, workloads, {Verdict::error, error.what()});
  }
  context.stamp(result.provenance);
  return result;
}

int run_command_line(const Context& context) {
  const Workloads workloads = context.workloads(context.arguments.operands);
  const ThresholdStore store = context.thresholds(workloads, /*for_recording=*/false);
  RunOptions options;
  options.metric = context.metric;
  options.margin = context.tolerance;
  options.fewest_processes =
      std::max<std::size_t>(options.fewest_processes, context.arguments.processes);
  RunResult result = measure_workloads(context, workloads, store, options);

  if (Matrix(context.installation.matrix).parse(context.arguments.stack).is_plain_current()) {
    if (!result.provenance.interrupted) {
      store_missing_baselines(result, store, context.metric.value_or(Metric::wall));
    }
  } else if (contains(verdicts_of(result), Verdict::unchecked)) {
    result.notes.emplace_back(
        "only a run of plain `current` stores a local baseline; `perfrepro compare` needs none");
  }
  result.summary = summarize(result);
  const std::string saved = context.save(to_json(result));
  print_for_ctest(ctest_tags(result));
  print(describe(result) + advise(result, context.invocation(), saved) + result.summary + '\n');
  return context.status(verdicts_of(result), result.provenance);
}

}  // namespace perfrepro
