#include "judge/compare_rule.hpp"

#include <cmath>
#include <optional>

#include "judge/growth.hpp"
#include "judge/independence.hpp"
#include "judge/output_rule.hpp"
#include "model/measurement.hpp"
#include "model/weighted_sum.hpp"

namespace perfrepro {
namespace {

bool is_of_a_cycle(const Measurement& measurement) {
  return measurement.notes.job && measurement.notes.job->is_cycle;
}

Measurement scaled_work(Measurement measurement, double factor, bool keeps_one_offs) {
  for (Sample& sample : measurement.samples) {
    const double once = sum_of(sample.phases, [&](const Phase& phase) {
      return phase.name == "start_up" || phase.name == "compiling" ? phase.ms : 0;
    });
    for (auto* figures : {&sample.figures, &sample.means}) {
      for (auto& [metric, value] : *figures) {
        if (metric == Metric::device) value *= factor;
        if (metric == Metric::wall) value = (value - once) * factor + (keeps_one_offs ? once : 0);
      }
    }
  }
  return measurement;
}

/// The two sides' times for the work of the base, if they are of commands that do different
/// amounts. Start-up and compiling do not grow with the work, and are dropped if one figure is of a
/// cycle.
std::optional<std::pair<Measurement, Measurement>> for_equal_work(const Measurement& base,
                                                                  const Measurement& candidate) {
  // Batches that are filled by length differ by less from one run of steps to another.
  constexpr double kClearlyMore = 1.2;
  const CaseNotes& before = base.notes;
  const CaseNotes& after = candidate.notes;
  if (!before.is_command || !after.is_command || before.items <= 0 || after.items <= 0)
    return std::nullopt;
  const double factor = before.items / after.items;
  const bool are_alike = is_of_a_cycle(base) == is_of_a_cycle(candidate);
  // A cycle is only as long as it was found to be, so any difference in it is one of work.
  const bool has_cycle = is_of_a_cycle(base) || is_of_a_cycle(candidate);
  const bool differ = has_cycle ? factor != 1 : std::abs(std::log(factor)) > std::log(kClearlyMore);
  if (before.items_name != after.items_name || !differ) return std::nullopt;
  return std::pair(scaled_work(base, 1, are_alike), scaled_work(candidate, factor, are_alike));
}

std::vector<Metric> changes_in_other_figures(const Measurement& base, const Measurement& candidate,
                                             const CompareRule& rule) {
  std::vector<Metric> changed;
  const auto is_one_call = [](const Sample& sample) {
    return sample.figure(Metric::first_call, Statistic::typical) ==
           sample.figure(Metric::wall, Statistic::typical);
  };
  for (const Metric metric : kMetrics) {
    if (metric == Metric::first_call && all_of(candidate.samples, is_one_call)) continue;
    const CompareRule other{metric, std::max(rule.tolerance, default_tolerance(/*on_gpu=*/false)),
                            rule.cases_tested * (kMetrics.size() - 1), rule.is_paired};
    const auto ratio = evidence_on(candidate, base, metric, Statistic::typical, rule.is_paired);
    if (metric != rule.metric && ratio && is_change(other.verdict_on(*ratio)))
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

void judge_prompt(ComparedCase& job, const CompareRule& rule) {
  const auto ratio = evidence_on(prompt_of(job.candidate), prompt_of(job.base), rule.metric,
                                 Statistic::typical, rule.is_paired);
  if (ratio) job.prompt = {rule.verdict_on(*ratio), ratio->interval()};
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

/// Time over calls decides, since that is what users pay.
void judge_ratio(ComparedCase& compared, CompareRule rule) {
  const auto scaled = is_time_of_calls(rule.metric)
                          ? for_equal_work(compared.base, compared.candidate)
                          : std::nullopt;
  compared.is_for_equal_work = scaled.has_value();
  const Measurement base = longest_samples(scaled ? scaled->first : compared.base);
  const Measurement candidate = longest_samples(scaled ? scaled->second : compared.candidate);
  const bool has_means = base.has_means() && candidate.has_means();
  compared.statistic = has_means ? Statistic::over_calls : Statistic::typical;
  const auto evidence =
      evidence_on(candidate, base, rule.metric, compared.statistic, rule.is_paired);
  if (!evidence) {
    // A timer has no device time and no memory by its nature.
    compared.verdict = base.notes.is_timer ? Verdict::skipped : Verdict::error;
    compared.cause = Cause::figure_missing;
    return;
  }
  if (rule.allows_for_host && rule.metric == Metric::wall && base.launch_bound()) {
    rule.cases_tested *= 2;
    const auto device =
        evidence_on(candidate, base, Metric::device, compared.statistic, rule.is_paired);
    if (device) {
      compared.device = {rule.verdict_on(*device), device->interval()};
      rule.tolerance = default_tolerance(/*on_gpu=*/false);
    }
  }
  compared.verdict = rule.verdict_on(*evidence);
  const Interval& ratio = compared.ratio.emplace(evidence->interval());
  compared.too_few_processes = evidence->processes() < kFewestProcesses;
  compared.cause = Cause::interval;
  if (ratio.estimate <= 1 + rule.tolerance && is_time_of_calls(rule.metric) &&
      time_growth(base, candidate, rule.tolerance)) {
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
  return filtered(names, [&](const std::string& name) {
    const auto is_its_case = [prefix = name + "/"](const auto& other) {
      return starts_with(other, prefix);
    };
    return name != workload_of(name) || !any_of(names, is_its_case);
  });
}

}  // namespace

double default_tolerance(bool on_gpu) { return on_gpu ? 0.03 : 0.10; }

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
      judge_prompt(compared, rule);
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
