#include "judge/compare_rule.hpp"

#include "judge/equal_work.hpp"
#include "judge/growth.hpp"
#include "judge/independence.hpp"
#include "judge/intervals.hpp"
#include "judge/output_rule.hpp"
#include "model/weighted_sum.hpp"

namespace perfrepro {
namespace {

bool is_change(Verdict verdict) { return verdict == Verdict::slower || verdict == Verdict::faster; }

std::vector<Metric> changes_in_other_figures(const Measurement& base, const Measurement& candidate,
                                             const CompareRule& rule) {
  constexpr double kSmallestWorthSaying = 0.10;
  std::vector<Metric> changed;
  for (const Metric metric : kMetrics) {
    if (metric == rule.metric) continue;
    const auto evidence =
        weigh_evidence(base, candidate, {metric, 0, rule.cases_tested * (kMetrics.size() - 1)},
                       Statistic::typical);
    if (evidence && is_change(evidence->verdict(std::max(rule.tolerance, kSmallestWorthSaying))))
      changed.push_back(metric);
  }
  return changed;
}

Measurement prompt_of(Measurement job) {
  for (Sample& sample : job.samples) {
    sample.figures.clear();
    for (const Phase& phase : sample.phases) {
      if (phase.name == "prompt") sample.figures[Metric::wall] = phase.ms;
    }
  }
  return job;
}

std::optional<double> change_in_prompt(const ComparedCase& job, const CompareRule& rule) {
  const auto evidence =
      weigh_evidence(prompt_of(job.base), prompt_of(job.candidate), rule, Statistic::typical);
  if (!evidence || !is_change(evidence->verdict(rule.tolerance))) return std::nullopt;
  return evidence->shown.estimate;
}

/// Whether it is wrong. A replayed op's inputs need not belong together, so kernels may fairly
/// differ on them.
bool judge_outputs(ComparedCase& compared) {
  const auto& base = compared.base;
  const auto& candidate = compared.candidate;
  if (base.extent() == Extent::piece) return false;
  const bool do_same_work = !for_equal_work(base, candidate) && !base.notes.job;
  if (const auto change = change_in_outputs(base, candidate); change && do_same_work)
    compared.output_change = *change;
  return output_gone_bad(base, candidate) || output_gone_bad(candidate, base);
}

/// Time over calls decides, since that is what users pay. The typical call is far less noisy, so it
/// may confirm a change sooner, provided that the time over calls shows that change too.
void judge_ratio(ComparedCase& compared, const CompareRule& rule) {
  const auto scaled = is_time_of_calls(rule.metric)
                          ? for_equal_work(compared.base, compared.candidate)
                          : std::nullopt;
  compared.is_for_equal_work = scaled.has_value();
  const Measurement base = longest_samples(scaled ? scaled->first : compared.base);
  const Measurement candidate = longest_samples(scaled ? scaled->second : compared.candidate);
  const bool has_means = base.has_means() && candidate.has_means();
  compared.statistic = has_means ? Statistic::over_calls : Statistic::typical;
  auto evidence = weigh_evidence(base, candidate, rule, compared.statistic);
  if (!evidence) {
    compared.verdict = Verdict::error;
    compared.cause = Cause::figure_missing;
    return;
  }
  const double most = 1 + rule.tolerance;
  const double estimate = evidence->shown.estimate;
  const Verdict likely = estimate > most       ? Verdict::slower
                         : estimate < 1 / most ? Verdict::faster
                                               : Verdict::same;
  compared.verdict = evidence->verdict(rule.tolerance);
  if (compared.verdict == Verdict::inconclusive && is_change(likely) && has_means) {
    const auto typical = weigh_evidence(base, candidate, rule, Statistic::typical);
    const double gap = estimate / typical->shown.estimate;
    if (typical->verdict(rule.tolerance) == likely && gap < most && gap > 1 / most) {
      evidence = typical;
      compared.statistic = Statistic::typical;
      compared.verdict = likely;
    }
  }
  // Wider than this, the bounds come from the cap on intervals and not from the processes.
  constexpr double kWidestMeaningful = 9;
  const Interval& ratio = compared.ratio.emplace(evidence->shown);
  compared.too_few_processes =
      compared.verdict == Verdict::inconclusive &&
      (evidence->processes < kFewestProcesses || ratio.high / ratio.low >= kWidestMeaningful);
  compared.cause = Cause::interval;
  if (compared.verdict == Verdict::inconclusive &&
      is_change(verdict_on_ratio(ratio, rule.tolerance)))
    compared.cause = Cause::unconfirmed;
  if (compared.verdict != Verdict::slower && likely != Verdict::slower &&
      is_time_of_calls(rule.metric) && time_growth(base, candidate, rule.tolerance)) {
    compared.verdict = Verdict::inconclusive;
    compared.cause = Cause::growing;
  }
}

Measurement counterpart(const std::vector<Measurement>& side, const std::string& name) {
  if (const Measurement* found = find_measurement(side, name)) return *found;
  Measurement absent{name};
  const Measurement* whole = find_measurement(side, workload_of(name));
  absent.fault = whole != nullptr ? whole->fault : Fault{Verdict::skipped, {}};
  return absent;
}

/// The cases of either side. A workload that never ran stands for each case of the other side's.
Strings names_on_either(const std::vector<Measurement>& base,
                        const std::vector<Measurement>& candidate) {
  Strings names;
  for (const auto* side : {&base, &candidate}) {
    for (const auto& measurement : *side) add_once(names, measurement.name);
  }
  Strings kept;
  for (const auto& name : names) {
    const auto is_its_case = [prefix = name + "/"](const auto& other) {
      return starts_with(other, prefix);
    };
    if (std::none_of(names.begin(), names.end(), is_its_case)) kept.push_back(name);
  }
  return kept;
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

Verdict RatioEvidence::verdict(double tolerance) const {
  const Verdict suggested = verdict_on_ratio(shown, tolerance);
  const bool holds = suggested == Verdict::same
                         ? processes >= kFewestForSame
                         : confirming && verdict_on_ratio(*confirming, tolerance) == suggested;
  return holds ? suggested : Verdict::inconclusive;
}

std::optional<RatioEvidence> weigh_evidence(const Measurement& base, const Measurement& candidate,
                                            const CompareRule& rule, Statistic statistic) {
  RatioEvidence evidence;
  const ProcessValues ratios =
      rule.is_paired ? ratios_of(candidate, base, rule.metric, statistic) : ProcessValues{};
  if (!ratios.all.empty()) {
    evidence.shown = paired_confidence_interval(ratios.all);
    evidence.processes = ratios.all.size();
    if (ratios.independent.size() >= kFewestProcesses)
      evidence.confirming = paired_interval(ratios.independent, rule.cases_tested);
    return evidence;
  }
  const ProcessValues before = values_of(base, rule.metric, statistic);
  const ProcessValues after = values_of(candidate, rule.metric, statistic);
  if (before.all.empty() || after.all.empty()) return std::nullopt;
  evidence.shown = confidence_interval(before.all, after.all);
  evidence.processes = std::min(before.all.size(), after.all.size());
  if (std::min(before.independent.size(), after.independent.size()) >= kFewestProcesses)
    evidence.confirming = ratio_interval(before.independent, after.independent, rule.cases_tested);
  return evidence;
}

std::optional<SidesFault> worst_fault(const Measurement& base, const Measurement& candidate) {
  if (!base.fault && !candidate.fault) return std::nullopt;
  if (base.fault && candidate.fault && base.fault->reason == candidate.fault->reason)
    return SidesFault{*base.fault, SidesFault::Side::both};
  const bool of_base =
      !candidate.fault ||
      (base.fault && severity_of(base.fault->verdict) > severity_of(candidate.fault->verdict));
  return of_base ? SidesFault{*base.fault, SidesFault::Side::base}
                 : SidesFault{*candidate.fault, SidesFault::Side::candidate};
}

ComparedCase compare_case(const Measurement& base, const Measurement& candidate,
                          const CompareRule& rule) {
  ComparedCase compared{base, candidate};
  if (const auto worst = worst_fault(base, candidate)) {
    compared.verdict = worst->fault.verdict;
    compared.cause = Cause::fault;
  } else if (base.samples.empty() || candidate.samples.empty()) {
    compared.cause = Cause::not_reached;
  } else if (judge_outputs(compared)) {
    compared.verdict = Verdict::wrong;
    compared.cause = Cause::not_finite;
  } else {
    judge_ratio(compared, rule);
    // A job's other figures only repeat those of its step.
    if (!compared.is_for_equal_work && !base.notes.job)
      compared.other_changes = changes_in_other_figures(base, candidate, rule);
    if (!compared.is_for_equal_work && base.notes.job && rule.metric == Metric::wall)
      compared.prompt_ratio = change_in_prompt(compared, rule);
  }
  return compared;
}

std::vector<ComparedCase> compare_cases(const std::vector<Measurement>& base,
                                        const std::vector<Measurement>& candidate,
                                        CompareRule rule) {
  std::vector<Measurement> before;
  std::vector<Measurement> after;
  std::size_t sound = 0;
  for (const auto& name : names_on_either(base, candidate)) {
    before.push_back(counterpart(base, name));
    after.push_back(counterpart(candidate, name));
    if (!before.back().fault && !after.back().fault) ++sound;
  }
  sum_shared_parts(before, after);
  if (rule.cases_tested == 0) rule.cases_tested = std::max<std::size_t>(1, sound);
  std::vector<ComparedCase> cases;
  for (std::size_t index = 0; index < before.size(); ++index)
    cases.push_back(compare_case(before[index], after[index], rule));
  return cases;
}

}  // namespace perfrepro
