#include "measure/schedule.hpp"

#include <cmath>

#include "judge/growth.hpp"

namespace perfrepro {
namespace {

/// The round with what is left of the budget, or nothing if that or its cases have run out.
std::optional<Round> within_budget(Round round, const Effort& effort, const Progress& progress,
                                   std::size_t rounds_needed) {
  const double needed = progress.rounds == 0
                            ? 0
                            : progress.seconds * static_cast<double>(rounds_needed) /
                                  static_cast<double>(progress.rounds);
  round.seconds_left =
      effort.budget_seconds.value_or(std::max(kDefaultBudgetSeconds, needed)) - progress.seconds;
  const bool is_spent = progress.rounds > 0 && round.seconds_left <= 0;
  if (round.cases.empty() || is_spent || progress.rounds >= std::max(kMostRounds, rounds_needed))
    return std::nullopt;
  // Their processes start together. Few at first, since a GPU opens its contexts one at a time.
  round.rounds_expected = static_cast<int>(
      progress.rounds < kFewestForSame ? kFewestForSame - progress.rounds : kFewestProcesses);
  return round;
}

/// Asks for as many calls as the case's longest samples had, or for more if it is growing. False if
/// it is growing and cannot be given more.
bool ask_for_calls(Round& round, const Measurement& measurement, std::optional<double> growth,
                   double margin) {
  int& calls = round.calls[measurement.name];
  for (const auto& sample : measurement.samples) calls = std::max(calls, sample.calls_asked);
  if (!growth) return true;
  const auto more = calls_to_show_growth(measurement, *growth, margin);
  calls = std::max(calls, more.value_or(0));
  return more.has_value();
}

bool has_no_figures(const ComparedCase& compared) {
  return compared.cause == Cause::fault || compared.cause == Cause::figure_missing ||
         compared.cause == Cause::not_finite;
}

/// A large change is certain before its size is.
bool has_verdict_and_size(const ComparedCase& compared) {
  constexpr double kUsefulWidth = 1.5;
  const auto is_open = [](const auto& beside) {
    return beside && beside->verdict == Verdict::inconclusive;
  };
  // A prompt is seen too seldom to be shown the same, so only a large change in it is waited for.
  if (compared.verdict != Verdict::slower &&
      (is_open(compared.device) ||
       (is_open(compared.prompt) && compared.prompt->ratio.estimate > kUsefulWidth)))
    return false;
  return compared.verdict == Verdict::same ||
         (compared.verdict != Verdict::inconclusive &&
          compared.ratio->high / compared.ratio->low <= kUsefulWidth);
}

std::vector<const ComparedCase*> open_cases(const std::vector<ComparedCase>& cases,
                                            const CompareGoal& goal) {
  std::vector<const ComparedCase*> open;
  for (const auto& compared : cases) {
    if (has_no_figures(compared)) continue;
    if (!(goal.is_settled ? goal.is_settled(compared) : has_verdict_and_size(compared)))
      open.push_back(&compared);
  }
  const auto is_detail = [&](const ComparedCase* one) { return is_only_detail(*one, cases); };
  if (!goal.is_settled && all_of(open, is_detail)) open.clear();
  return open;
}

/// Whether its calls are steady, and differ between the sides by more than the tolerance.
bool differs_steadily(const ComparedCase& compared, const CompareRule& rule) {
  const auto is_steady = [&](const Measurement& side) {
    return side.figure(rule.metric, Statistic::over_calls) <=
           (1 + rule.tolerance) * side.figure(rule.metric).value_or(0);
  };
  return compared.cause == Cause::interval && is_steady(compared.base) &&
         is_steady(compared.candidate) &&
         std::abs(std::log(compared.ratio->estimate)) > std::log1p(rule.tolerance);
}

/// While a verdict is open, a round spends as long on timing as on all else. That takes at most
/// twice as long as the best split, whether the noise lies within processes or between them.
double next_sample_time_factor(const std::vector<const ComparedCase*>& open,
                               const CompareRule& rule, const Progress& progress) {
  constexpr double kLeastSampleTimeFactor = 0.25;
  constexpr double kMostSampleTimeFactor = 8;
  const auto is_on_gpu = [](const ComparedCase* one) { return one->base.launches().has_value(); };
  // Kernels hardly vary within a process, so only more processes can confirm a change in them.
  if (rule.metric == Metric::device && any_of(open, is_on_gpu)) {
    const auto differs = [&](const ComparedCase* one) { return differs_steadily(*one, rule); };
    return all_of(open, differs) ? kLeastSampleTimeFactor : 1;
  }
  double timed_seconds = 0;
  for (const ComparedCase* compared : open) {
    if (!compared->ratio || compared->base.extent() == Extent::whole ||
        compared->base.notes.is_command)
      continue;
    for (const auto* side : {&compared->base, &compared->candidate}) {
      const Sample& last = side->samples.back();
      timed_seconds +=
          last.calls * last.figure(Metric::wall, Statistic::over_calls).value_or(0) / 1e3;
    }
  }
  if (progress.rounds < kFewestForSame || !is_time_of_calls(rule.metric) || timed_seconds == 0)
    return 1;
  return std::clamp(progress.last.sample_time_factor * (progress.last_seconds / timed_seconds - 1),
                    1.0, kMostSampleTimeFactor);
}

bool looks_regressed(const RunCase& judged) {
  return any_of(judged.limits, [](const auto& limit) {
    return limit.verdict == Verdict::inconclusive && limit.measured.estimate > limit.limit;
  });
}

/// Adds the case, and those that its ratios refer to, if it needs another process.
void add_if_open(Round& round, const RunCase& judged, const RunGoal& goal) {
  constexpr double kUsualMargin = 0.4;
  const Measurement& measurement = judged.measurement;
  const bool grows = goal.until_decided && judged.cause == Cause::growing;
  const bool can_go_on =
      ask_for_calls(round, measurement,
                    grows ? time_growth(longest_samples(measurement)) : std::nullopt, kUsualMargin);
  if (measurement.samples.size() < goal.fewest_processes) add_once(round.cases, judged.name());
  // More processes on a machine that stays busy would only wait too.
  if (judged.cause == Cause::kept_waiting && measurement.samples.size() >= 2 * kFewestForSame)
    return;
  for (const auto& limit : judged.limits) {
    if (limit.verdict != Verdict::inconclusive || !goal.until_decided || !can_go_on) continue;
    add_once(round.cases, judged.name());
    if (!limit.relative_to.empty()) add_once(round.cases, limit.relative_to);
  }
}

}  // namespace

Round round_for(const Strings& cases, Metric metric, const Effort& effort) {
  Round round{
      cases, metric == Metric::device || metric == Metric::memory ? cases : Strings{}, {metric}};
  for (const auto& name : cases) round.calls[name] = effort.calls;
  return round;
}

std::optional<Round> next_round(const std::vector<ComparedCase>& cases, const CompareGoal& goal,
                                const Progress& progress) {
  const CompareRule& rule = goal.rule;
  Strings sound;
  for (const auto& compared : cases) {
    if (!has_no_figures(compared)) sound.push_back(compared.name());
  }
  const std::vector<const ComparedCase*> open = open_cases(cases, goal);
  Round round = round_for(sound, rule.metric, goal.effort);
  round.cases.clear();
  for (const ComparedCase* compared : open) {
    const auto growth = compared->cause != Cause::growing
                            ? std::nullopt
                            : time_growth(longest_samples(compared->base),
                                          longest_samples(compared->candidate), rule.tolerance);
    if (ask_for_calls(round, compared->candidate, growth, rule.tolerance))
      round.cases.push_back(compared->name());
    if (compared->device) round.detailed.push_back(compared->name());
  }
  // A first call pays for whatever the cases before it have not loaded, so all of them stay.
  if (rule.metric == Metric::first_call && !round.cases.empty()) round.cases = sound;
  if (progress.rounds < kFewestProcesses) round.detailed = round.cases;
  round.sample_time_factor = next_sample_time_factor(open, rule, progress);
  const ErrorRates rates =
      rule.rates.shared_by(rule.cases_tested > 0 ? rule.cases_tested : sound.size());
  return within_budget(round, goal.effort, progress, rounds_to_confirm_change(rates));
}

std::optional<Round> next_round(const std::vector<RunCase>& cases, const RunGoal& goal,
                                const Progress& progress) {
  Strings sound;
  for (const auto& judged : cases) {
    if (!judged.measurement.fault) sound.push_back(judged.name());
  }
  Round round = round_for(sound, Metric::wall, goal.effort);
  round.cases.clear();
  round.deciding = goal.deciding;
  std::size_t rounds_needed = goal.fewest_processes;
  for (const auto& judged : cases) {
    if (judged.measurement.fault) continue;
    add_if_open(round, judged, goal);
    if (!looks_regressed(judged)) continue;
    rounds_needed =
        std::max(rounds_needed,
                 rounds_to_confirm_regression(goal.effort.rates.shared_by(goal.limits_tested)));
  }
  if (contains(goal.deciding, Metric::first_call) && !round.cases.empty()) round.cases = sound;
  round.detailed = progress.rounds == 0 ? round.cases : goal.always_detailed;
  auto next = within_budget(round, goal.effort, progress, rounds_needed);
  if (next && progress.rounds < goal.fewest_processes)
    next->rounds_expected = static_cast<int>(goal.fewest_processes - progress.rounds);
  return next;
}

}  // namespace perfrepro
