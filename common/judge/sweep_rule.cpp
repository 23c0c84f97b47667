#include "judge/sweep_rule.hpp"

#include <cmath>
#include <map>

#include "judge/independence.hpp"
#include "judge/output_rule.hpp"

namespace perfrepro {
namespace {

SweepVerdict verdict_on_fault(const Fault& fault) {
  if (fault.verdict == Verdict::skipped) return SweepVerdict::lost;
  if (fault.ending == Fault::Ending::hung) return SweepVerdict::hang;
  return fault.ending == Fault::Ending::crashed ? SweepVerdict::crash : SweepVerdict::error;
}

/// Each trait alone, and each pair.
std::vector<Strings> conditions_of(const Strings& traits) {
  std::vector<Strings> conditions;
  for (std::size_t first = 0; first < traits.size(); ++first) {
    conditions.push_back({traits[first]});
    for (std::size_t second = first + 1; second < traits.size(); ++second)
      conditions.push_back({traits[first], traits[second]});
  }
  return conditions;
}

/// The condition under which the changed cases outnumber the unchanged ones by most.
std::optional<CaseGroup> best_group(const std::vector<Strings>& traits,
                                    const std::vector<std::size_t>& left,
                                    const std::vector<std::size_t>& unchanged) {
  std::map<Strings, CaseGroup> groups;
  for (const std::size_t index : left) {
    for (const auto& condition : conditions_of(traits[index])) groups[condition] = {{}, condition};
  }
  std::optional<CaseGroup> best;
  // With no condition at all, they may be most of the op's cases.
  groups[{}] = {};
  std::pair<double, int> best_score = {0, 0};
  for (auto& [condition, group] : groups) {
    const auto fits = [&traits, &wanted = condition](std::size_t index) {
      return all_of(wanted, [&](const auto& trait) { return contains(traits[index], trait); });
    };
    group.members += filtered(left, fits);
    const auto against = count_if(unchanged, fits);
    group.out_of = group.members.size() + against;
    const std::pair score(
        static_cast<double>(group.members.size()) - static_cast<double>(against) / 2,
        -static_cast<int>(condition.size()));
    if (group.members.size() < 2 || !(best_score < score)) continue;
    best = group;
    best_score = score;
  }
  return best;
}

}  // namespace

SweepVerdict screen_case(const Measurement& base, const Measurement& candidate, double tolerance) {
  if (base.fault) return SweepVerdict::skipped;
  if (candidate.fault) return verdict_on_fault(*candidate.fault);
  const Numbers ratios = ratios_by_round(candidate, base, Metric::wall);
  const auto [least, most] = std::minmax_element(ratios.begin(), ratios.end());
  if (*least > 1 + tolerance / 2) return SweepVerdict::inconclusive;
  return *most < 1 / (1 + tolerance) ? SweepVerdict::faster : SweepVerdict::screened;
}

bool is_slower_twice(const SweptCase& first, const SweptCase& second, double tolerance) {
  return second.verdict == SweepVerdict::screened && first.ratio && second.ratio &&
         std::min(first.ratio->low, second.ratio->high) > 1 + tolerance;
}

bool outputs_differ(const Measurement& base, const Measurement& candidate) {
  if (base.outputs.empty() || candidate.outputs.empty()) return false;
  const auto as_if_repeated = [](const Measurement& measurement) {
    Measurement twice;
    twice.outputs = {measurement.outputs.front(), measurement.outputs.back()};
    return twice;
  };
  const auto change = change_in_outputs(as_if_repeated(base), as_if_repeated(candidate));
  return change && change->kind != OutputChange::Kind::none;
}

std::optional<SweepVerdict> confirm_case(const Measurement& base, const Measurement& candidate,
                                         const CompareRule& rule) {
  if (base.fault || candidate.fault) return screen_case(base, candidate, rule.tolerance);
  const std::size_t rounds = base.samples.size();
  if (rounds < kFewestProcesses) return std::nullopt;
  const Evidence ratio =
      evidence_on(candidate, base, rule.metric, Statistic::typical, rule.is_paired).value();
  const Verdict verdict = rule.verdict_on(ratio);
  if (verdict == Verdict::slower) return SweepVerdict::slower;
  // `screened` claims nothing, so a suspect that no longer looks slower need not be shown the same.
  const std::size_t enough = rounds_to_confirm_change(rule.rates.shared_by(rule.cases_tested));
  if (ratio.interval().estimate < 1 + rule.tolerance / (rounds < enough ? 2 : 1) ||
      verdict == Verdict::same)
    return SweepVerdict::screened;
  return rounds < 2 * enough ? std::nullopt : std::optional(SweepVerdict::inconclusive);
}

bool shows_slowdown(const Numbers& ratios, double in_replay, double tolerance) {
  // Python adds its own cost to each call, so a part of the replay's ratio will do.
  constexpr double kPlainlySlower = 1.5;
  if (ratios.empty()) return false;
  const double wanted = std::max(1 + tolerance, std::min(std::sqrt(in_replay), kPlainlySlower));
  return median(ratios) > wanted && min_of(ratios) > 1 + tolerance / 2;
}

std::vector<CaseGroup> group_by_traits(const std::vector<Strings>& traits,
                                       std::vector<std::size_t> changed) {
  std::vector<std::size_t> unchanged;
  for (std::size_t index = 0; index < traits.size(); ++index) {
    if (!contains(changed, index)) unchanged.push_back(index);
  }
  std::vector<CaseGroup> groups;
  while (auto group = best_group(traits, changed, unchanged)) {
    const auto is_taken = [&](std::size_t index) { return contains(group->members, index); };
    remove_where(changed, is_taken);
    groups.push_back(std::move(*group));
  }
  if (!changed.empty()) groups.push_back({changed, {}, traits.size()});
  return groups;
}

}  // namespace perfrepro
