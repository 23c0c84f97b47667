#include <fmt/format.h>

#include <cmath>

#include "ops/profile/op_names.hpp"
#include "ops/profile/profile.hpp"
#include "report/explanation_text.hpp"
#include "report/python_text.hpp"
#include "report/summary.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

template <class Cause>
double share_of_all(const std::vector<Cause>& causes) {
  return sum_of(causes,
                [&](const auto& cause) { return cause.name == kOutsideOps ? 0 : cause.share; });
}

std::string accounts_for(const std::string& cause, double share, const Explanation& explanation) {
  return fmt::format("{} accounts for {:.0f}% of {}", cause, 100 * share,
                     explanation.has_two_sides() ? "the difference" : explanation.case_name);
}

std::string op_clause(const Explanation& explanation) {
  if (explanation.ops.empty()) return "no op or function is blamed";
  const ExplainedOp& op = explanation.ops.front();
  return accounts_for(short_kernel_name(op.name) + op.title().substr(op.name.size()), op.share,
                      explanation) +
         (op.diagnoses.empty() ? "" : " (" + op.diagnoses.front() + ")");
}

double size_of_difference(const Explanation& explanation) {
  const ComparedCase* compared = find_case(explanation.comparison.value(), explanation.case_name);
  return compared->candidate.figure(Metric::wall).value_or(0) -
         compared->base.figure(Metric::wall).value_or(0);
}

Strings compile_clauses(const Explanation& explanation) {
  const Compilation& compile = explanation.compile.value();
  Strings clauses = compile_findings(compile);
  constexpr double kWorthNaming = 0.25;
  const double guards =
      explanation.comparison ? compile.added_guard_ms() / size_of_difference(explanation) : 0;
  if (clauses.empty() && guards > kWorthNaming) {
    clauses.push_back(fmt::format(
        "torch.compile's guards went from {} to {} a call, which is {:.0f}% of the difference",
        format_milliseconds(compile.base.value().guard_ms.value_or(0)),
        format_milliseconds(compile.own.guard_ms.value_or(0)), 100 * guards));
  }
  if (clauses.empty()) {
    const bool is_in_torch =
        explanation.functions.empty() || explanation.functions[0].package == "torch";
    const bool is_in_kernels =
        explanation.functions.empty() ||
        (is_in_torch && !explanation.ops.empty() && explanation.ops[0].name != kOutsideOps);
    clauses.push_back(is_in_kernels ? op_clause(explanation)
                                    : accounts_for(function_title(explanation.functions[0]),
                                                   explanation.functions[0].share, explanation));
  }
  if (compile.eager_ratio)
    clauses.push_back("with the compiler off the ratio is " +
                      format_ratio(compile.eager_ratio->estimate));
  return clauses;
}

std::string cure_clause(const Explanation& explanation, const ComparedCase* slowed) {
  constexpr double kAsGoodAsAll = 0.9;
  if (explanation.cures.empty()) return "no setting was shown to help";
  const TriedCure& best = explanation.cures.front();
  const double ratio = best.ratio.value().estimate;
  const bool cures =
      slowed != nullptr && 1 - ratio >= kAsGoodAsAll * (1 - 1 / slowed->ratio->estimate);
  return fmt::format("{} {} {} faster", best.name,
                     best.is_for_snippet ? "makes the op alone"
                     : cures             ? "cures it, being"
                                         : "makes it",
                     format_excess(ratio));
}

std::string summarize_traces(const Explanation& explanation) {
  constexpr double kSmallestChange = 0.03;
  const RecordedTrace& base = explanation.traces.front();
  const RecordedTrace& own = explanation.traces.back();
  const char* what = own.on_gpu ? "GPU work" : "ops";
  Strings clauses;
  if (explanation.has_two_sides()) {
    clauses = {fmt::format("{} has {} of {} and {} has {}", base.file, format_milliseconds(base.ms),
                           what, own.file, format_milliseconds(own.ms)),
               std::abs(own.ms - base.ms) < kSmallestChange * base.ms
                   ? "that is too close to blame anything"
                   : op_clause(explanation)};
  } else {
    clauses = {op_clause(explanation) +
               fmt::format("'s {} of {}", format_milliseconds(own.ms), what)};
  }
  if (own.on_gpu && own.ms < own.span_ms / 2)
    clauses.push_back(fmt::format("the GPU works for only {}% of {}, and the rest is host time",
                                  format_number(100 * own.ms / own.span_ms),
                                  explanation.has_two_sides() ? own.file : "it"));
  clauses.emplace_back(
      explanation.has_two_sides()
          ? "one trace a side carries no confidence interval, so this is no verdict"
          : "one trace carries no confidence interval");
  return join(clauses, "; ");
}

}  // namespace

std::string summarize(const Explanation& explanation) {
  if (!explanation.traces.empty()) return summarize_traces(explanation);
  const auto& comparison = explanation.comparison;
  if (explanation.case_name.empty())
    return "nothing is blamed: " +
           (comparison ? summarize(*comparison) : summarize(explanation.run.value()));
  Strings clauses;
  if (explanation.provenance.interrupted) clauses.emplace_back("interrupted");
  const double explained =
      std::max(share_of_all(explanation.ops), share_of_all(explanation.functions));
  if (explained > 0 && explained < 0.5 && explanation.lead != Explanation::Lead::compile)
    clauses.push_back(fmt::format("the causes that were found add up to only {:.0f}% of the {}",
                                  100 * explained, comparison ? "difference" : "time"));
  const ComparedCase* slowed = comparison ? most_changed(*comparison, Verdict::slower) : nullptr;
  if (comparison)
    add_change(clauses, *comparison, slowed != nullptr ? Verdict::slower : Verdict::faster);
  if (explanation.lead == Explanation::Lead::compile) {
    clauses += compile_clauses(explanation);
  } else if (explanation.lead == Explanation::Lead::functions) {
    const ExplainedFunction& function = explanation.functions.at(0);
    clauses.push_back(accounts_for(function_title(function), function.share, explanation) +
                      where_in_the_code(function));
  } else {
    clauses.push_back(op_clause(explanation));
  }
  if (!explanation.cures.empty() || !explanation.no_help.empty())
    clauses.push_back(cure_clause(explanation, slowed));
  if (explanation.snippet && explanation.snippet->confirmed && comparison)
    clauses.emplace_back("its snippet shows the slowdown");
  return join(clauses, "; ");
}

}  // namespace perfrepro
