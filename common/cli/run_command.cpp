#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "report/ctest_output.hpp"
#include "report/reasons.hpp"
#include "report/run_table.hpp"
#include "report/terminal.hpp"
#include "studies/baseline.hpp"
#include "support/errors.hpp"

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
    measuring.command.declare(list);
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

/// A first verdict should not wait until all the repros are built.
std::vector<Workloads> in_batches(const Workloads& workloads) {
  constexpr std::ptrdiff_t kFirstBatch = 2;
  if (workloads.size() <= 2 * kFirstBatch) return {workloads};
  const auto rest = workloads.begin() + kFirstBatch;
  return {{workloads.begin(), rest}, {rest, workloads.end()}};
}

void note_own_threads(RunResult& result) {
  std::map<std::string, Strings> by_threads;
  for (const auto& judged : result.cases) {
    if (!judged.own_facts.empty())
      add_once(by_threads[lookup(judged.own_facts, name_of(Fact::threads))],
               workload_of(judged.name()));
  }
  for (const auto& [threads, names] : by_threads)
    result.notes.push_back("on their own " + counted(std::stoul(threads), "thread") + ": " +
                           join(names, ", "));
}

int run_and_judge(const CommandLine& typed, const RunArguments& arguments) {
  const MeasuringContext context(typed, arguments.measuring);
  const SelectionOptions& selection = arguments.selection;
  const Workloads workloads =
      context.workloads(context.with_command(selection.workloads, 0), selection.labels);
  const ThresholdStore store = context.thresholds(workloads, /*for_recording=*/false);
  RunOptions options;
  options.metric = context.metric;
  options.margin = context.tolerance;
  options.gives_own_threads = true;
  options.fewest_processes = std::max<std::size_t>(options.fewest_processes, arguments.processes);
  const bool is_short = (workloads.size() > 1 || log_level == Detail::brief) && !context.metric;
  RunTable table(is_short, log_level);
  RunResult so_far;
  options.on_workload = [&](const RunResult& of_workload) {
    so_far.append(of_workload);
    // A dashboard has the answer first, and the heading needs a workload that has loaded.
    if (is_short && !is_in_dashboard() && !so_far.measured.environment.facts.empty())
      print(table.new_lines(so_far));
  };
  RunResult result = measure_workloads(context, selection.stack, workloads, store, options,
                                       [&](const auto& name) { table.make_room_for(name); });

  if (Matrix(context.installation.matrix).parse(selection.stack).is_plain_current()) {
    if (!result.provenance.interrupted) {
      update_baselines(result, store, context.metric.value_or(Metric::wall));
    }
  } else if (contains(verdicts_of(result), Verdict::unchecked)) {
    result.notes.emplace_back(
        "only a run of plain `current` stores a local baseline; `perfrepro compare` needs none");
  }
  note_own_threads(result);
  put_into_words(result);
  const std::string saved = context.save(to_json(result));
  print_result(ctest_tags(result), result.summary,
               table.new_lines(result) + notes_below_table(result, is_short) +
                   advise(result, context.invocation(context.options.thresholds), saved));
  return context.status(verdicts_of(result), result.provenance);
}

}  // namespace

RunResult measure_workloads(const MeasuringContext& context, const std::string& stack_name,
                            const Workloads& workloads, const ThresholdStore& store,
                            RunOptions options, const OnCase& on_case) {
  const StackResolver resolver = context.resolver(workloads, {stack_name});
  RunResult result;
  Workloads left = workloads;
  const auto measure_all = [&] {
    const Stack stack = provide_stack(resolver, resolver.plan(stack_name));
    options.measure = context.measure_options(workloads, resolver, stack.device);
    const std::vector<Workloads> batches = in_batches(workloads);
    options.batches = batches.size();
    for (const auto& batch : batches) {
      if (result.provenance.interrupted) break;
      const auto sides = prepare_workloads(context.installation, stack, batch,
                                           {/*for_any_device=*/false, left.size() - batch.size()});
      for (const auto& side : on_case ? sides : std::vector<Side>{}) {
        for (const auto& blank : side.subject.blank_measurements()) on_case(blank.name);
      }
      result.append(run_sides(sides, store, options));
      left.erase(left.begin(), left.begin() + static_cast<std::ptrdiff_t>(batch.size()));
    }
  };
  try {
    if (const auto fault = fault_of(measure_all))
      result.append(unmeasured_run(stack_name, left, *fault));
  } catch (const Interrupted&) {
    if (result.cases.empty()) throw;
    result.provenance.interrupted = true;
  }
  context.stamp(result.provenance);
  return result;
}

Subcommand run_subcommand() {
  return subcommand("run", "Measure, and judge against the thresholds", run_and_judge);
}

}  // namespace perfrepro
