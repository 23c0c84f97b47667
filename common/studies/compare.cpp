#include "studies/compare.hpp"

#include "measure/loop.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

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

}  // namespace

Comparison compare_side_by_side(const Side& base, const Side& candidate,
                                const CompareOptions& options) {
  Comparison comparison;
  comparison.metric = options.metric;
  comparison.tolerance =
      options.tolerance.value_or(default_tolerance(base.subject.device.is_gpu()));
  Measurer before(base, options.measure);
  Measurer after(candidate, options.measure);
  CompareGoal goal{{options.metric, comparison.tolerance, options.cases_tested.value_or(0)},
                   options.measure.effort,
                   options.is_settled};
  Progress progress;
  const auto judge = [&] {
    goal.rule.is_paired = progress.took_turns;
    return compare_cases(before.measurements(), after.measurements(), goal.rule);
  };
  try {
    measure(
        {&before, &after}, options.measure,
        [&](const Progress& so_far) { return next_round(judge(), goal, so_far); }, progress);
  } catch (const Interrupted&) {
    comparison.provenance.interrupted = true;
  }
  comparison.cases = judge();
  comparison.workload_files = base.subject.workload_files();
  comparison.base = {base.subject.stack.text, before.environment()};
  comparison.candidate = {candidate.subject.stack.text, after.environment()};
  list_differences(comparison, base.subject.stack.keys, candidate.subject.stack.keys);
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
  comparison.cases = compare_cases(base.measurements(), candidate.measurements(),
                                   {metric, comparison.tolerance, 0});
  list_differences(comparison, split_stack(base.measured.stack).keys,
                   split_stack(candidate.measured.stack).keys);
  return comparison;
}

}  // namespace perfrepro
