#include "judge/compare_rule.hpp"

#include <fmt/format.h>

#include "judge/intervals.hpp"
#include "judge/output_rule.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::optional<Fault> worst_fault(const Measurement& base, const Measurement& candidate) {
  if (!base.fault && !candidate.fault) return std::nullopt;
  if (base.fault && candidate.fault && base.fault->reason == candidate.fault->reason) {
    return base.fault;
  }
  const bool of_base =
      !candidate.fault ||
      (base.fault && severity_of(base.fault->verdict) > severity_of(candidate.fault->verdict));
  const Fault& fault = of_base ? *base.fault : *candidate.fault;
  return Fault{fault.verdict, (of_base ? "on the base: " : "on the candidate: ") + fault.reason};
}

Strings changes_in_other_figures(const Measurement& base, const Measurement& candidate,
                                 const CompareRule& rule) {
  constexpr double kSmallestWorthSaying = 0.10;
  Strings notes;
  for (const Metric metric : kMetrics) {
    const Numbers before = base.values(metric);
    const Numbers after = candidate.values(metric);
    if (metric == rule.metric || std::min(before.size(), after.size()) < kFewestProcesses) continue;
    const Interval ratio = ratio_interval(before, after, rule.questions * (kMetrics.size() - 1));
    const Verdict verdict = verdict_on_ratio(ratio, std::max(rule.tolerance, kSmallestWorthSaying));
    if (verdict != Verdict::slower && verdict != Verdict::faster) continue;
    notes.push_back(fmt::format("{} went from {} to {}", words_for(metric),
                                format_figure(metric, *base.figure(metric)),
                                format_figure(metric, *candidate.figure(metric))));
  }
  return notes;
}

}  // namespace

double default_tolerance(bool on_gpu) { return on_gpu ? 0.03 : 0.10; }

Verdict verdict_on_ratio(const Interval& ratio, double tolerance) {
  const double most = 1 + tolerance;
  if (ratio.low > 1 && ratio.estimate > most) return Verdict::slower;
  if (ratio.high < 1 && ratio.estimate < 1 / most) return Verdict::faster;
  if (ratio.low >= 1 / most && ratio.high <= most) return Verdict::same;
  return Verdict::inconclusive;
}

ComparedCase compare_case(const Measurement& base, const Measurement& candidate,
                          const CompareRule& rule) {
  ComparedCase compared{base, candidate};
  if (const auto fault = worst_fault(base, candidate)) {
    compared.verdict = fault->verdict;
    compared.reason = fault->reason;
    return compared;
  }
  const Numbers before = base.values(rule.metric);
  const Numbers after = candidate.values(rule.metric);
  if (base.samples.empty() || candidate.samples.empty()) {
    compared.reason = "it was not yet measured on both stacks";
    return compared;
  }
  if (before.empty() || after.empty()) {
    compared.verdict = Verdict::error;
    compared.reason = fmt::format("{} could not be measured", words_for(rule.metric));
    return compared;
  }
  const Numbers paired = rule.is_paired ? ratios_by_round(candidate, base, rule.metric) : Numbers{};
  compared.ratio = paired.empty() ? ratio_interval(before, after, rule.questions)
                                  : paired_interval(paired, rule.questions);
  compared.notes = changes_in_other_figures(base, candidate, rule);
  // A replayed op's inputs need not belong together, so kernels may fairly differ on them.
  if (const auto change = change_in_outputs(base, candidate); change && !base.summand)
    compared.different_values = change->clear_difference;
  const std::size_t processes = std::min(before.size(), after.size());
  if (processes >= kFewestProcesses) {
    compared.verdict = verdict_on_ratio(*compared.ratio, rule.tolerance);
  }
  if (compared.verdict == Verdict::inconclusive) {
    compared.reason =
        fmt::format("after {} a side the ratio is between {} and {}", counted(processes, "process"),
                    format_ratio(compared.ratio->low), format_ratio(compared.ratio->high));
  }
  return compared;
}

}  // namespace perfrepro
