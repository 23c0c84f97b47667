#include "studies/compare.hpp"

#include <fmt/format.h>

#include "measure/loop.hpp"
#include "studies/case_pairs.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// A process reads back only the variables that are known to matter, and has a commit only if it
/// runs Python. For the rest, the stack's word is taken.
Environment with_written_keys(Environment loaded, const StringMap& keys) {
  for (const auto& [key, value] : loaded.facts.empty() ? StringMap{} : keys) {
    if (starts_with(key, "env.")) loaded.settings.emplace(key, value.empty() ? "''" : value);
    if (key == "git") loaded.facts.emplace(key, value);
  }
  return loaded;
}

void list_differences(Comparison& comparison, const StringMap& base_keys,
                      const StringMap& candidate_keys) {
  auto& differences = comparison.differences;
  differences = differences_of_stacks(comparison.base, base_keys, comparison.candidate,
                                      candidate_keys, comparison.workloads.has_value());
  if (const auto& workloads = comparison.workloads) {
    const bool has_one_name = workloads->first.name == workloads->second.name;
    const auto shown = [&](const auto& side) { return has_one_name ? side.path : side.name; };
    differences.insert(differences.begin(),
                       {"workload", shown(workloads->first), shown(workloads->second)});
  }
}

/// A process that did not reach its end may not have loaded all of the user's code.
Environment environment_of(const Measurer& side, const Provenance& provenance) {
  Environment loaded = side.environment();
  if (side.has_only_faults() || provenance.interrupted) loaded.facts.erase(name_of(Fact::code));
  return loaded;
}

using Measurements = std::vector<Measurement>;
using JudgeCases = std::function<std::vector<ComparedCase>(const Measurements&, const Measurements&,
                                                           const CompareRule&)>;

/// Unlike compare_cases, it leaves each sum whole: two workloads need not share their parts.
std::vector<ComparedCase> judge_pairs(const CasePairs& pairs, const Measurements& base,
                                      const Measurements& candidate, CompareRule rule) {
  if (rule.cases_tested == 0) rule.cases_tested = pairs.names.size();
  return mapped(pairs.names, [&](const auto& pair) {
    return compare_case(*find_measurement(base, pair.first),
                        *find_measurement(candidate, pair.first), rule);
  });
}

constexpr std::size_t kMostNamedCases = 8;

bool are_one_workload(const Subject& base, const Subject& candidate) {
  return base.workload == candidate.workload && base.path == candidate.path &&
         base.asked == candidate.asked;
}

void name_workloads(Comparison& comparison, const Subject& base, const Subject& candidate) {
  comparison.workload_files = candidate.workload_files();
  comparison.workload_files.merge(base.workload_files());
  const auto named = [](const Subject& subject) {
    return ComparedWorkload{subject.asked.size() == 1 ? subject.asked[0] : subject.workload,
                            subject.path};
  };
  comparison.workloads = {named(base), named(candidate)};
}

bool is_slower_on_device_alone(const std::vector<ComparedCase>& cases) {
  bool is_slower = false;
  for (const auto& compared : cases) {
    if (compared.verdict == Verdict::slower) return false;
    is_slower = is_slower || (compared.device && compared.device->verdict == Verdict::slower);
  }
  return is_slower;
}

/// Leaves the differences to the caller.
Comparison measure_both(const Side& base, const Side& candidate, const CompareOptions& options,
                        const JudgeCases& judge_cases) {
  Comparison comparison;
  comparison.metric = options.metric;
  comparison.tolerance = options.tolerance_for(base.subject);
  Measurer before(base, options.measure);
  Measurer after(candidate, options.measure);
  CompareGoal goal{
      {options.metric, comparison.tolerance, options.cases_tested.value_or(0),
       /*is_paired=*/true, options.measure.effort.rates, /*allows_for_host=*/!options.tolerance},
      options.measure.effort,
      options.is_settled};
  Progress progress;
  const auto judge = [&] {
    // A command shows only by running whether it uses the GPU.
    goal.rule.tolerance = comparison.tolerance = options.tolerance_for(before.subject());
    return judge_cases(before.measurements(), after.measurements(), goal.rule);
  };
  try {
    measure(
        {&before, &after}, options.measure,
        [&](const Progress& so_far) { return next_round(judge(), goal, so_far); }, progress);
  } catch (const Interrupted&) {
    comparison.provenance.interrupted = true;
  }
  comparison.cases = judge();
  if (!options.is_settled && is_slower_on_device_alone(comparison.cases)) {
    goal.rule.metric = comparison.metric = Metric::device;
    comparison.cases = judge();
    comparison.notes.emplace_back(
        "no wall time was shown slower, but a device time was, so device times are compared");
  }
  comparison.workload_files = base.subject.workload_files();
  comparison.base = {base.subject.stack.text, environment_of(before, comparison.provenance)};
  comparison.candidate = {candidate.subject.stack.text,
                          environment_of(after, comparison.provenance)};
  for (const auto* side : {&before, &after}) {
    for (const auto& note : side->notes()) add_once(comparison.notes, note);
  }
  return comparison;
}

}  // namespace

std::vector<EnvironmentDifference> differences_of_stacks(const MeasuredStack& base,
                                                         const StringMap& base_keys,
                                                         const MeasuredStack& candidate,
                                                         const StringMap& candidate_keys,
                                                         bool has_two_workloads) {
  Strings asked;
  for (const auto* keys : {&base_keys, &candidate_keys}) {
    for (const auto& [key, value] : *keys) asked.push_back(key);
  }
  if (has_two_workloads || contains(asked, "git")) asked.push_back(name_of(Fact::code));
  return differences_between(with_written_keys(base.environment, base_keys),
                             with_written_keys(candidate.environment, candidate_keys), asked);
}

Comparison compare_side_by_side(const Side& base, const Side& candidate,
                                const CompareOptions& options) {
  Comparison comparison = measure_both(base, candidate, options, compare_cases);
  list_differences(comparison, base.subject.stack.keys, candidate.subject.stack.keys);
  return comparison;
}

Comparison compared_to_the_end(const std::vector<Side>& sides, const CompareOptions& options) {
  return uninterrupted(compare_side_by_side(sides.at(0), sides.at(1), options));
}

Comparison uninterrupted(Comparison comparison) {
  if (comparison.provenance.interrupted) throw Interrupted();
  return comparison;
}

Comparison compare_workloads(const Side& base, const Side& candidate,
                             const CompareOptions& options) {
  if (are_one_workload(base.subject, candidate.subject))
    return compare_side_by_side(base, candidate, options);
  const CasePairs pairs = pair_cases(base.subject, candidate.subject);
  if (pairs.names.empty()) {
    throw BadInput(fmt::format(
        "no case has the same name on both sides, so name one on each, as WORKLOAD/CASE: the base "
        "has {}, and the candidate {}",
        first_few(pairs.only_on_base, kMostNamedCases),
        first_few(pairs.only_on_candidate, kMostNamedCases)));
  }
  Comparison comparison =
      measure_both(paired_base(base, pairs), paired_candidate(candidate, pairs), options,
                   [&](const auto& before, const auto& after, const CompareRule& rule) {
                     return judge_pairs(pairs, before, after, rule);
                   });
  for (std::size_t index = 0; index < pairs.names.size(); ++index)
    comparison.cases[index].candidate.name = pairs.names[index].second;
  const auto note_unpaired = [&](const Strings& names, const char* other_side) {
    if (names.empty()) return;
    comparison.notes.push_back(fmt::format("not compared, for lack of a partner on the {}: {}",
                                           other_side, first_few(names, kMostNamedCases)));
  };
  note_unpaired(pairs.only_on_base, "candidate");
  note_unpaired(pairs.only_on_candidate, "base");
  name_workloads(comparison, base.subject, candidate.subject);
  list_differences(comparison, base.subject.stack.keys, candidate.subject.stack.keys);
  return comparison;
}

Comparison compare_saved(const RunResult& base, const RunResult& candidate, Metric metric,
                         std::optional<double> tolerance, ErrorRates rates) {
  Comparison comparison;
  comparison.base = base.measured;
  comparison.candidate = candidate.measured;
  comparison.metric = metric;
  comparison.side_by_side = false;
  comparison.workload_files = candidate.workload_files;
  const bool on_gpus =
      base.measured.environment.on_gpu() && candidate.measured.environment.on_gpu();
  comparison.tolerance = tolerance.value_or(default_tolerance(on_gpus));
  comparison.cases = compare_cases(base.measurements(), candidate.measurements(),
                                   {metric, comparison.tolerance, 0, /*is_paired=*/false, rates});
  list_differences(comparison, split_stack(base.measured.stack).keys,
                   split_stack(candidate.measured.stack).keys);
  return comparison;
}

}  // namespace perfrepro
