#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/rival_commands.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "report/ctest_output.hpp"
#include "report/reasons.hpp"
#include "report/terminal.hpp"
#include "studies/compare.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "workloads/declared_subjects.hpp"

namespace perfrepro {
namespace {

constexpr const char* kCompareOperands =
    "WORKLOAD BASE CANDIDATE, or BASE CANDIDATE -- COMMAND..., or WORKLOAD[@STACK] twice, or "
    "[STACK] -- COMMAND --versus COMMAND, or two saved results";

struct CompareArguments {
  Strings operands;
  MeasuringOptions measuring;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands, kCompareOperands);
    measuring.declare(list);
    measuring.command.declare(list);
  }
};

/// A replay file is JSON too.
bool names_saved_result(const std::string& operand) {
  std::error_code absent;
  const fs::file_status status = fs::status(operand, absent);
  if (!fs::exists(status)) return ends_with(operand, ".json") && !includes(operand, "@");
  if (fs::is_directory(status) || ends_with(operand, ".py") || ends_with(operand, ".ipynb") ||
      ends_with(operand, "asv.conf.json"))
    return false;
  // A pipe can be read only once.
  return !fs::is_regular_file(status) || !ends_with(operand, ".json") ||
         JsonNode::load_edited(operand).text_of("kind") != "replay";
}

Comparison compare_files(const MeasuringContext& context, const Strings& files) {
  for (const auto& file : files) {
    if (names_saved_result(file)) continue;
    throw BadInput(
        fmt::format("{} is not a saved result, and the other operand is; compare takes {}", file,
                    kCompareOperands));
  }
  const RunResult base = read_as<RunResult>(load_result_file(files[0]));
  const RunResult candidate = read_as<RunResult>(load_result_file(files[1]));
  Comparison comparison = compare_saved(base, candidate, context.metric.value_or(Metric::wall),
                                        context.tolerance, context.error_rates());
  const bool share_a_case = any_of(base.cases, [&](const auto& judged) {
    return any_of(candidate.cases, [&](const auto& other) {
      return workload_of(other.name()) == workload_of(judged.name());
    });
  });
  if (!share_a_case)
    throw BadInput(fmt::format("{} and {} have no workload in common", files[0], files[1]));
  return comparison;
}

/// `--with` is for whichever of the two runs Python.
Workloads two_workloads(const MeasuringContext& context, const Strings& names) {
  Workloads both;
  std::vector<bool> runs_python;
  for (const auto& name : names) {
    const bool is_stack = name == kCurrentStack || name.find('=') < name.find('/') ||
                          starts_with(name, std::string(kCurrentStack) + ",");
    if (std::error_code absent; is_stack && !fs::exists(name, absent)) {
      throw BadInput(fmt::format("{} is a stack, and not a workload; compare takes {}", name,
                                 kCompareOperands));
    }
    const Workloads found =
        select_workloads(context.installation, context.known_repros(), {name}, {});
    const Workload& workload =
        both.emplace_back(found.size() == 1 ? found[0] : context.single_workload(name));
    runs_python.push_back(workload.declaration.takes_packages());
  }
  const PackageOptions& packages = context.options.packages;
  const bool is_unused =
      !contains(runs_python, true) && !(packages.with.empty() && packages.requirements.empty());
  for (std::size_t side = 0; side < both.size(); ++side) {
    if (runs_python[side] || is_unused) both[side] = context.single_workload(names[side]);
  }
  return both;
}

/// A case of a declared comparison stands for its subject, which may bring its own stack.
void follow_declaration(const Installation& installation, Workload& workload, std::string& stack) {
  if (workload.declaration.compared.empty() || workload.cases.size() != 1) return;
  for (const auto& subject : subjects_of(installation, workload.declaration)) {
    if (subject.case_name != workload.cases[0]) continue;
    if (!subject.stack.empty() && stack != kCurrentStack) {
      throw BadInput(fmt::format("{} is declared on {}, so it takes no stack", subject.case_name,
                                 subject.stack));
    }
    if (!subject.stack.empty()) stack = subject.stack;
    workload = subject.workload;
    return;
  }
}

/// A declared comparison of two subjects may be named alone.
Strings with_declared_pair(const MeasuringContext& context, const Strings& operands) {
  if (operands.size() != 1) return operands;
  for (const auto& repro : context.known_repros()) {
    if (repro.name != operands[0] || repro.compared.empty()) continue;
    Strings cases;
    for (const auto& [name, subject] : repro.compared) cases.push_back(repro.name + "/" + name);
    if (cases.size() == 2) return cases;
    throw BadInput(
        fmt::format("name two of the subjects of {}: {}", repro.name, join(cases, ", ")));
  }
  return operands;
}

Comparison compare_subjects(const MeasuringContext& context, const Strings& operands) {
  const SubjectOperand base = split_subject(operands[0]);
  const SubjectOperand candidate = split_subject(operands[1]);
  Workloads workloads = two_workloads(context, {base.workload, candidate.workload});
  Strings stacks = {base.stack, candidate.stack};
  for (const std::size_t side : {0, 1})
    follow_declaration(context.installation, workloads[side], stacks[side]);
  const StackResolver resolver = context.resolver(workloads, stacks);
  std::vector<Side> sides;
  const auto fault = fault_of([&] {
    for (const Stack& stack : provide_together(resolver, stacks))
      sides += prepare_on_stacks(context.installation, {stack}, workloads[sides.size()]);
    show_status(fmt::format("measuring {} and {}", operands[0], operands[1]));
  });
  if (fault) sides.clear();
  while (sides.size() < stacks.size()) {
    const Workload& workload = workloads[sides.size()];
    Side side{{workload.name(), workload.path, workload.cases}};
    side.subject.stack.text = stacks[sides.size()];
    side.subject.fault = fault;
    sides.push_back(side);
  }
  return compare_workloads(sides[0], sides[1],
                           context.compare_options(workloads, resolver, sides[0].subject.device));
}

/// One workload on two stacks, or two commands on one.
Comparison compare_stacks(const MeasuringContext& context, const Workloads& workloads,
                          const Strings& names) {
  const StackResolver resolver = context.resolver(workloads, names);
  Comparison comparison;
  const auto fault = fault_of([&] {
    const std::vector<Stack> stacks = provide_together(resolver, names);
    const auto sides = prepare_sides(context.installation, stacks, workloads);
    show_status(fmt::format("measuring {} on {}", workloads[0].name(), join(names, " and ")));
    comparison = compare_side_by_side(
        sides[0], sides[1], context.compare_options(workloads, resolver, stacks[0].device));
    name_rivals(comparison, workloads);
    comparison.known_reason = workloads[0].declaration.known;
  });
  if (!fault) return comparison;
  comparison.base.stack = names.front();
  comparison.candidate.stack = names.back();
  comparison.metric = context.metric.value_or(Metric::wall);
  for (const auto& measurement : unmeasured(workloads[0], *fault))
    comparison.cases.push_back({measurement, measurement, fault->verdict, fault->reason});
  return comparison;
}

Comparison compare_operands(const MeasuringContext& context, const CompareArguments& arguments) {
  if (has_rival_commands(context, arguments.operands.size()))
    return compare_stacks(context, rival_commands(context),
                          arguments.operands.empty() ? Strings{kCurrentStack} : arguments.operands);
  const Strings operands = with_declared_pair(context, context.with_command(arguments.operands, 2));
  const std::size_t count = operands.size();
  if (count != 2 && count != 3) throw BadInput(fmt::format("compare takes {}", kCompareOperands));
  if (count == 3)
    return compare_stacks(context, {context.single_workload(operands[0])},
                          {operands[1], operands[2]});
  return any_of(operands, names_saved_result) ? compare_files(context, operands)
                                              : compare_subjects(context, operands);
}

int compare_command(const CommandLine& typed, const CompareArguments& arguments) {
  const MeasuringContext context(typed, arguments.measuring);
  Comparison comparison = compare_operands(context, arguments);
  context.stamp(comparison.provenance);
  put_into_words(comparison);
  std::vector<Verdict> verdicts = verdicts_of(comparison);
  if (!comparison.known_reason.empty() && contains(verdicts, Verdict::slower)) {
    std::replace(verdicts.begin(), verdicts.end(), Verdict::slower, Verdict::known);
    comparison.summary += "; that is a known slowdown: " + comparison.known_reason;
  }
  context.save(to_json(comparison));
  print_result(ctest_tags(comparison), comparison.summary,
               describe(comparison, log_level) +
                   advise(comparison, context.invocation(context.options.thresholds)));
  if (context.options.strict && cases_without_verdict(comparison) > 0)
    verdicts.push_back(Verdict::inconclusive);
  return context.status(verdicts, comparison.provenance);
}

}  // namespace

Subcommand compare_subcommand() {
  return subcommand("compare", "Is CANDIDATE slower than BASE, and by how much", compare_command);
}

}  // namespace perfrepro
