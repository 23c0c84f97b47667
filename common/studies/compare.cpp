#include "studies/compare.hpp"

#include <random>

#include "judge/intervals.hpp"
#include "model/weighted_sum.hpp"
#include "studies/turns.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// The rank interval needs this many rounds before it exists for a handful of cases.
constexpr std::size_t kRoundsForRanks = 8;

Measurement counterpart(const std::vector<Measurement>& side, const std::string& name) {
  if (const Measurement* found = find_measurement(side, name)) return *found;
  Measurement absent{name};
  const Measurement* whole = find_measurement(side, workload_of(name));
  absent.fault = whole != nullptr ? whole->fault : Fault{Verdict::skipped, "there is no such case"};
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
    const auto is_its_case = [&](const auto& other) { return starts_with(other, name + "/"); };
    if (std::none_of(names.begin(), names.end(), is_its_case)) kept.push_back(name);
  }
  return kept;
}

/// Makes each sum anew, of the ops that ran on both sides.
void sum_shared_ops(std::vector<std::pair<Measurement, Measurement>>& pairs) {
  std::vector<Measurement> of_base;
  std::vector<Measurement> of_candidate;
  for (const auto& [before, after] : pairs) {
    if (before.fault || after.fault || !before.summand || !after.summand) continue;
    of_base.push_back(before);
    of_candidate.push_back(after);
  }
  for (auto& [before, after] : pairs) {
    if (!before.is_sum || !after.is_sum || before.fault || after.fault) continue;
    before = weighted_sum(before.name, of_base);
    after = weighted_sum(after.name, of_candidate);
  }
}

void judge_all(Comparison& comparison, const std::vector<Measurement>& base,
               const std::vector<Measurement>& candidate, std::optional<std::size_t> asked = {},
               bool is_paired = false) {
  std::vector<std::pair<Measurement, Measurement>> pairs;
  std::size_t questions = 0;
  for (const auto& name : names_on_either(base, candidate)) {
    const auto& [before, after] =
        pairs.emplace_back(counterpart(base, name), counterpart(candidate, name));
    if (!before.fault && !after.fault) ++questions;
  }
  sum_shared_ops(pairs);
  const CompareRule rule{comparison.metric, comparison.tolerance,
                         std::max<std::size_t>(1, asked.value_or(questions)), is_paired};
  comparison.cases.clear();
  for (const auto& [before, after] : pairs)
    comparison.cases.push_back(compare_case(before, after, rule));
}

/// The keys that the user set out to vary: those written in either stack.
void list_differences(Comparison& comparison, const StringMap& base_keys,
                      const StringMap& candidate_keys) {
  Strings asked;
  for (const auto* keys : {&base_keys, &candidate_keys}) {
    for (const auto& [key, value] : *keys) asked.push_back(key);
  }
  comparison.differences =
      differences_between(comparison.base.environment, comparison.candidate.environment, asked);
}

Strings unsettled_cases(const Comparison& comparison, const CompareOptions& options) {
  Strings names;
  Strings all;
  for (const auto& compared : comparison.cases) {
    if (compared.base.fault || compared.candidate.fault || compared.verdict == Verdict::error)
      continue;
    all.push_back(compared.name());
    const bool settled = options.is_settled ? options.is_settled(compared)
                                            : compared.verdict != Verdict::inconclusive;
    if (!settled) names.push_back(compared.name());
  }
  // A first call pays for whatever the cases before it have not loaded, so keep them all.
  return !names.empty() && options.metric == Metric::first_call ? all : names;
}

/// Few at first, since a large change is decided by the fewest processes, and a GPU opens its
/// contexts one after another.
int workers_to_start(std::size_t round, std::size_t questions, int room) {
  for (const std::size_t goal : {kFewestProcesses, rounds_for_small_changes(questions)}) {
    if (round < goal) return std::min(room, static_cast<int>(goal - round));
  }
  return std::min(room, static_cast<int>(kFewestProcesses));
}

}  // namespace

Comparison compare_side_by_side(const Side& base, const Side& candidate,
                                const CompareOptions& options) {
  const Device device = base.stack.device;
  Comparison comparison;
  comparison.metric = options.metric;
  comparison.tolerance = options.tolerance.value_or(default_tolerance(device.is_gpu()));
  Measurer before(base.program, base.stack, options.measure,
                  base.program.blank_measurements(device));
  Measurer after(candidate.program, candidate.stack, options.measure,
                 candidate.program.blank_measurements(device));
  std::array<Measurer*, 2> order = {&before, &after};
  // A shared CPU changes its speed from moment to moment, and turns cancel that out.
  const bool takes_turns =
      !device.is_gpu() && (options.metric == Metric::wall || options.metric == Metric::device);
  const auto judge = [&] {
    judge_all(comparison, before.measurements(), after.measurements(), options.questions,
              takes_turns);
  };
  std::mt19937 random(std::random_device{}());
  const Budget budget(options.measure.budget_seconds);
  Round next;
  next.metric = options.metric;
  next.has_partner = options.measure.workers > 1;
  next.takes_turns = takes_turns;
  try {
    for (std::size_t round = 0; round < kMostRounds && budget.allows(round, kRoundsForRanks);
         ++round) {
      judge();
      next.cases = unsettled_cases(comparison, options);
      if (next.cases.empty()) break;
      const bool details = round < kFewestProcesses ||
                           options.metric == (device.is_gpu() ? Metric::device : Metric::memory);
      std::shuffle(order.begin(), order.end(), random);
      const int ahead = workers_to_start(round, options.questions.value_or(comparison.cases.size()),
                                         options.measure.workers / 2);
      for (auto* side : order) side->start_ahead(ahead);
      for (auto* side : order) side->wait_until_idle();
      next.detailed = details ? next.cases : Strings{};
      // A large change is decided by the first rounds, however noisy they are.
      if (round >= kFewestProcesses)
        next.stretch = next_stretch(next, comparison.cases, comparison.tolerance);
      measure_in_turns(before, after, next, device, random);
    }
  } catch (const Interrupted&) {
    comparison.provenance.interrupted = true;
    for (auto* side : order) side->keep_early_samples();
  }
  judge();
  comparison.workload_files = files_of({base.program.workload});
  comparison.base = {base.stack.spec.text, before.environment()};
  comparison.candidate = {candidate.stack.spec.text, after.environment()};
  list_differences(comparison, base.stack.spec.keys, candidate.stack.spec.keys);
  for (const auto* side : {&before, &after}) {
    for (const auto& note : side->notes()) add_once(comparison.notes, note);
  }
  return comparison;
}

Comparison compare_saved(const RunResult& base, const RunResult& candidate, Metric metric,
                         std::optional<double> tolerance) {
  Comparison comparison;
  comparison.base = base.measured;
  comparison.candidate = candidate.measured;
  comparison.metric = metric;
  comparison.side_by_side = false;
  comparison.workload_files = candidate.workload_files;
  const bool on_gpus =
      base.measured.environment.on_gpu() && candidate.measured.environment.on_gpu();
  comparison.tolerance = tolerance.value_or(default_tolerance(on_gpus));
  comparison.notes.emplace_back(
      "these runs were not measured side by side: whatever changed on the machine between them is "
      "in "
      "the ratio, and the interval does not cover it");
  judge_all(comparison, base.measurements(), candidate.measurements());
  list_differences(comparison, split_stack(base.measured.stack).keys,
                   split_stack(candidate.measured.stack).keys);
  return comparison;
}

}  // namespace perfrepro
