#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "report/ctest_output.hpp"
#include "report/reasons.hpp"
#include "report/terminal.hpp"
#include "studies/compare.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

constexpr const char* kCompareOperands =
    "WORKLOAD BASE CANDIDATE, or BASE CANDIDATE -- COMMAND..., or two saved results";

struct CompareArguments {
  Strings operands;
  MeasuringOptions measuring;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands, kCompareOperands);
    measuring.declare(list);
    measuring.command.declare(list);
  }
};

Comparison compare_files(const MeasuringContext& context, const Strings& files) {
  for (const auto& file : files) {
    if (fs::exists(file) || ends_with(file, ".json")) continue;
    throw BadInput(
        fmt::format("{} is not a saved result; to measure, give WORKLOAD BASE CANDIDATE", file));
  }
  const RunResult base = read_run_result(JsonNode::load(files[0]));
  const RunResult candidate = read_run_result(JsonNode::load(files[1]));
  Comparison comparison =
      compare_saved(base, candidate, context.metric.value_or(Metric::wall), context.tolerance);
  const bool share_a_case =
      std::any_of(base.cases.begin(), base.cases.end(), [&](const auto& judged) {
        return std::any_of(candidate.cases.begin(), candidate.cases.end(), [&](const auto& other) {
          return workload_of(other.name()) == workload_of(judged.name());
        });
      });
  if (!share_a_case)
    throw BadInput(fmt::format("{} and {} have no workload in common", files[0], files[1]));
  return comparison;
}

Comparison uncompared(const MeasuringContext& context, const Strings& operands,
                      const Workload& workload, const Fault& fault) {
  Comparison comparison;
  comparison.base.stack = operands[1];
  comparison.candidate.stack = operands[2];
  comparison.metric = context.metric.value_or(Metric::wall);
  for (const auto& measurement : unmeasured(workload, fault)) {
    comparison.cases.push_back({measurement, measurement, fault.verdict, fault.reason});
  }
  return comparison;
}

Comparison compare_stacks(const MeasuringContext& context, const Strings& operands) {
  const Workload workload = context.single_workload(operands[0]);
  const StackResolver resolver = context.resolver({workload}, {operands[1], operands[2]});
  try {
    const auto plans = resolver.plan_together({operands[1], operands[2]});
    return compare_plans(context, resolver, workload, plans[0], plans[1]);
  } catch (const CannotRunHere& error) {
    return uncompared(context, operands, workload, {Verdict::skipped, error.what()});
  } catch (const CannotMeasure& error) {
    return uncompared(context, operands, workload, {Verdict::error, error.what()});
  }
}

int compare_command(const CommandLine& typed, const CompareArguments& arguments) {
  const MeasuringContext context(typed, arguments.measuring);
  const Strings operands = context.with_command(arguments.operands, 2);
  const std::size_t count = operands.size();
  if (count != 2 && count != 3) throw BadInput(fmt::format("compare takes {}", kCompareOperands));
  Comparison comparison =
      count == 2 ? compare_files(context, operands) : compare_stacks(context, operands);
  context.stamp(comparison.provenance);
  put_into_words(comparison);
  context.save(to_json(comparison));
  print_result(
      ctest_tags(comparison), comparison.summary,
      describe(comparison) + advise(comparison, context.invocation(context.options.thresholds)));
  std::vector<Verdict> verdicts = verdicts_of(comparison);
  if (context.options.strict && cases_without_verdict(comparison) > 0)
    verdicts.push_back(Verdict::inconclusive);
  return context.status(verdicts, comparison.provenance);
}

}  // namespace

Comparison compare_plans(const MeasuringContext& context, const StackResolver& resolver,
                         const Workload& workload, const StackPlan& base_plan,
                         const StackPlan& candidate_plan,
                         const std::function<bool(const ComparedCase&)>& is_settled) {
  const Stack base = provide_stack(resolver, base_plan);
  const Stack candidate = provide_stack(resolver, candidate_plan);
  const auto sides = prepare_on_stacks(context.installation, {base, candidate}, workload);
  progress(fmt::format("measuring {} on {} and {}", workload.name(), base.spec.text,
                       candidate.spec.text));
  return compare_side_by_side(
      sides[0], sides[1],
      {context.measure_options({workload}, resolver, base.device),
       context.metric.value_or(Metric::wall), context.tolerance, is_settled});
}

Subcommand compare_subcommand() {
  return subcommand("compare", "Is CANDIDATE slower than BASE, and by how much", compare_command);
}

}  // namespace perfrepro
