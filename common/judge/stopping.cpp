#include "judge/stopping.hpp"

#include <array>
#include <cmath>

#include "judge/growth.hpp"
#include "judge/intervals.hpp"
#include "support/statistics.hpp"

namespace perfrepro {
namespace {

bool is_within_budget(const Effort& effort, const Progress& progress, std::size_t rounds_needed) {
  if (progress.rounds == 0 || (!effort.budget_seconds && progress.rounds < rounds_needed))
    return true;
  return progress.seconds < effort.budget_seconds.value_or(kDefaultBudgetSeconds);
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

bool is_settled(const ComparedCase& compared, const CompareGoal& goal, const Progress& progress) {
  if (goal.is_settled) return goal.is_settled(compared);
  if (compared.verdict == Verdict::inconclusive) return false;
  // A large change is certain before its size is. A few more rounds tell that too, if they are
  // cheap.
  constexpr double kUsefulWidth = 1.5;
  constexpr double kCheapSeconds = 20;
  return compared.ratio->high / compared.ratio->low <= kUsefulWidth ||
         progress.seconds > kCheapSeconds || progress.rounds >= rounds_for_small_changes(1);
}

/// Only independent processes can confirm a change. They are dear, so noise must not call for them.
bool looks_changed(const ComparedCase& compared, const CompareRule& rule) {
  constexpr double kSuggestiveInOneRound = 0.2;
  constexpr double kSuggestiveT = 2.5;
  if (!compared.ratio) return false;
  const double change = std::abs(std::log(compared.ratio->estimate));
  const Numbers ratios =
      ratios_by_round(compared.candidate, compared.base, rule.metric, compared.statistic);
  return change > std::log1p(rule.tolerance) &&
         (change > kSuggestiveInOneRound ||
          (ratios.size() > 1 && std::abs(log_t_statistic(ratios)) > kSuggestiveT));
}

/// In the typical call of every round so far. Longer timing would add nothing to the verdict.
bool is_large_change(const ComparedCase& compared, Metric metric) {
  constexpr double kLargeRatio = 2.5;
  const Numbers ratios = ratios_by_round(compared.candidate, compared.base, metric);
  if (ratios.empty()) return false;
  const auto [least, most] = std::minmax_element(ratios.begin(), ratios.end());
  return compared.verdict == Verdict::inconclusive &&
         (*least > kLargeRatio || *most < 1 / kLargeRatio);
}

/// The variance of the rounds' log ratios that is each process's own luck, such as how its heap
/// lies. It shows alike in both halves of a round's turns, so it is their covariance.
double variance_between_processes(const ComparedCase& compared) {
  std::array<Numbers, 2> halves;
  for (std::size_t index = 0;
       index < std::min(compared.base.samples.size(), compared.candidate.samples.size()); ++index) {
    const Sample& base = compared.base.samples[index];
    const Sample& candidate = compared.candidate.samples[index];
    const std::size_t turns = std::min(base.turns_ms.size(), candidate.turns_ms.size());
    if (base.round != candidate.round || turns < 2) continue;
    std::array<Numbers, 2> ratios;
    for (std::size_t turn = 0; turn < turns; ++turn)
      ratios.at(2 * turn / turns).push_back(candidate.turns_ms[turn] / base.turns_ms[turn]);
    for (const std::size_t half : {0, 1}) halves.at(half).push_back(median(ratios.at(half)));
  }
  if (halves[0].size() < kFewestForSame) return 0;
  Numbers products;
  Numbers quotients;
  for (std::size_t round = 0; round < halves[0].size(); ++round) {
    products.push_back(halves[0][round] * halves[1][round]);
    quotients.push_back(halves[0][round] / halves[1][round]);
  }
  return std::max(0.0, std::pow(log_spread(products), 2) - std::pow(log_spread(quotients), 2)) / 4;
}

/// While the rounds' ratios are noisy, a round spends about as long on timing as on all else. It
/// spends less where the noise is between processes, since only more of them average that.
double next_stretch(const std::vector<const ComparedCase*>& open, const CompareGoal& goal,
                    const Progress& progress) {
  constexpr double kMostStretch = 8;
  constexpr double kSpreadsInTolerance = 5;
  double timed_seconds = 0;
  double spread = 0;
  double between = 0;
  for (const ComparedCase* compared : open) {
    if (!compared->ratio || compared->base.extent() == Extent::whole || compared->base.notes.job)
      continue;
    for (const auto* side : {&compared->base, &compared->candidate}) {
      const Sample& last = side->samples.back();
      timed_seconds +=
          last.calls * last.figure(Metric::wall, Statistic::over_calls).value_or(0) / 1e3;
    }
    const double own = log_spread(ratios_by_round(compared->candidate, compared->base,
                                                  goal.rule.metric, compared->statistic));
    if (own <= spread) continue;
    spread = own;
    between = variance_between_processes(*compared);
  }
  const bool is_noisy = spread * kSpreadsInTolerance > goal.rule.tolerance;
  if (!is_noisy || !is_time_of_calls(goal.rule.metric) || timed_seconds == 0) return 1;
  const double overhead = progress.last_seconds - timed_seconds;
  double factor = overhead / timed_seconds;
  // The optimal allocation of two-stage sampling.
  if (between > 0 && factor > 0)
    factor =
        std::min(factor, std::sqrt(factor * std::max(0.0, spread * spread - between) / between));
  return std::clamp(progress.last.stretch * factor, 1.0, kMostStretch);
}

/// Whether the default budget is worth extending. An interval whose half-width is under the
/// tolerance decides most ratios, so the case is given up only if even a favourable spread cannot
/// get there. Where the estimate lies plays no part: it still wanders, and a slowdown deserves the
/// time too.
bool is_verdict_within_reach(const ComparedCase& compared, const CompareGoal& goal,
                             const Progress& progress) {
  constexpr double kLongestSeconds = 4 * kDefaultBudgetSeconds;
  const bool lacks_rounds =
      compared.cause == Cause::interval || compared.cause == Cause::unconfirmed;
  if (goal.effort.budget_seconds || goal.is_settled || !compared.ratio || !lacks_rounds ||
      compared.verdict != Verdict::inconclusive || progress.seconds >= kLongestSeconds)
    return false;
  const double growth = std::min(kLongestSeconds / progress.seconds,
                                 double{kMostRounds} / static_cast<double>(progress.rounds));
  const double half_width = std::log(compared.ratio->high / compared.ratio->low) / 2;
  return half_width * least_share_of_spread(progress.rounds) *
             width_after_growth(progress.rounds, growth) <
         std::log1p(goal.rule.tolerance);
}

/// Few at first, since a large change is decided by the fewest processes, and a GPU opens its
/// contexts one after another.
int rounds_expected(std::size_t rounds, std::size_t cases_tested) {
  for (const std::size_t goal : {kFewestForSame, rounds_for_small_changes(cases_tested)}) {
    if (rounds < goal) return static_cast<int>(goal - rounds);
  }
  return kFewestProcesses;
}

/// Every process so far is over a limit: that is not left undecided for lack of time.
bool looks_regressed(const RunCase& judged) {
  return std::any_of(judged.limits.begin(), judged.limits.end(), [](const auto& limit) {
    return limit.verdict == Verdict::inconclusive && limit.measured.low > limit.limit;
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
  constexpr std::size_t kMostKeptWaiting = 8;
  if (judged.cause == Cause::kept_waiting && measurement.samples.size() >= kMostKeptWaiting) return;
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
  if (metric == Metric::first_call) round.isolation = Isolation::cold;
  return round;
}

std::optional<Round> next_round(const std::vector<ComparedCase>& cases, const CompareGoal& goal,
                                const Progress& progress) {
  // A parent's luck can keep a ratio near the edge of the tolerance, so none serves for long.
  constexpr std::size_t kRoundsOfAParent = 10;
  const CompareRule& rule = goal.rule;
  Strings sound;
  std::vector<const ComparedCase*> open;
  // Once the job is slower, its step only says where, and is not worth more than the usual rounds.
  if (!goal.is_settled && progress.rounds >= kFewestForSame && has_slower_job(cases))
    return std::nullopt;
  for (const auto& compared : cases) {
    if (compared.cause == Cause::fault || compared.cause == Cause::figure_missing ||
        compared.cause == Cause::not_finite)
      continue;
    sound.push_back(compared.name());
    if (!is_settled(compared, goal, progress)) open.push_back(&compared);
  }
  Round round = round_for(sound, rule.metric, goal.effort);
  round.cases.clear();
  bool needs_parent = progress.rounds > 0 && progress.rounds % kRoundsOfAParent == 0;
  for (const ComparedCase* compared : open) {
    const auto growth = compared->cause != Cause::growing
                            ? std::nullopt
                            : time_growth(longest_samples(compared->base),
                                          longest_samples(compared->candidate), rule.tolerance);
    if (!ask_for_calls(round, compared->candidate, growth, rule.tolerance)) continue;
    round.cases.push_back(compared->name());
    needs_parent = needs_parent || growth || looks_changed(*compared, rule);
  }
  const std::size_t tested =
      rule.cases_tested > 0 ? rule.cases_tested : std::max<std::size_t>(1, sound.size());
  const std::size_t rounds_needed =
      std::max(rounds_for_rank_test(tested), rounds_for_small_changes(tested));
  const bool may_extend = std::all_of(open.begin(), open.end(), [&](const auto* compared) {
    return is_verdict_within_reach(*compared, goal, progress);
  });
  if (round.cases.empty() || progress.rounds >= kMostRounds ||
      !(may_extend || is_within_budget(goal.effort, progress, rounds_needed)))
    return std::nullopt;
  // A first call pays for whatever the cases before it have not loaded, so all of them stay.
  if (rule.metric == Metric::first_call) round.cases = sound;
  if (progress.rounds < kFewestProcesses) round.detailed = round.cases;
  if (needs_parent) round.isolation = std::max(round.isolation, Isolation::independent);
  round.has_large_changes = std::all_of(open.begin(), open.end(), [&](const auto* compared) {
    return is_large_change(*compared, rule.metric);
  });
  round.stretch = round.has_large_changes ? 1 : next_stretch(open, goal, progress);
  round.rounds_expected = rounds_expected(progress.rounds, tested);
  return round;
}

std::optional<Round> next_round(const std::vector<RunCase>& cases, const RunGoal& goal,
                                const Progress& progress) {
  // Enough for the sign test to confirm a regression among 30 limits.
  constexpr std::size_t kRoundsToConfirm = 15;
  constexpr std::size_t kMostRunRounds = 24;
  Strings sound;
  for (const auto& judged : cases) {
    if (!judged.measurement.fault) sound.push_back(judged.name());
  }
  Round round = round_for(sound, Metric::wall, goal.effort);
  round.cases.clear();
  round.deciding = goal.deciding;
  bool is_suspect = false;
  bool compiles = false;
  for (const auto& judged : cases) {
    if (judged.measurement.fault) continue;
    add_if_open(round, judged, goal);
    is_suspect = is_suspect || looks_regressed(judged);
    compiles = compiles || judged.measurement.notes.compiles;
  }
  if (round.cases.empty() || progress.rounds >= std::max(kMostRunRounds, goal.fewest_processes) ||
      !is_within_budget(goal.effort, progress,
                        std::max(goal.fewest_processes, is_suspect ? kRoundsToConfirm : 0)))
    return std::nullopt;
  // Independent processes let the saved result be compared later. Compiling in each is too dear for
  // that alone, and is done only for a limit that is in doubt or a count that was asked for.
  const bool may_share = compiles && !is_suspect && progress.rounds < kFewestProcesses &&
                         goal.fewest_processes <= kFewestProcesses;
  if (progress.rounds > 0 && !may_share) round.isolation = Isolation::independent;
  if (contains(goal.deciding, Metric::first_call)) {
    round.isolation = Isolation::cold;
    round.cases = sound;
  }
  round.detailed = progress.rounds == 0 ? round.cases : goal.always_detailed;
  round.rounds_expected = static_cast<int>(progress.rounds < goal.fewest_processes
                                               ? goal.fewest_processes - progress.rounds
                                               : kFewestProcesses);
  return round;
}

}  // namespace perfrepro
