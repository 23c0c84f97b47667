#pragma once

#include <functional>

#include "judge/compare_rule.hpp"
#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "model/result.hpp"

namespace perfrepro {

struct CompareOptions {
  MeasureOptions measure;
  Metric metric = Metric::wall;
  /// A fraction; by default it follows the device.
  std::optional<double> tolerance = {};
  /// When a case needs no more rounds. By default, as soon as it has a verdict.
  std::function<bool(const ComparedCase&)> is_settled = {};
  /// How many verdicts share the rate of false alarms; by default, the cases.
  std::optional<std::size_t> cases_tested = {};

  [[nodiscard]] double tolerance_for(const Subject& subject) const {
    return tolerance.value_or(default_tolerance(subject.device.is_gpu()));
  }
};

/// The keys are those written in each stack, which the user set out to vary.
std::vector<EnvironmentDifference> differences_of_stacks(const MeasuredStack& base,
                                                         const StringMap& base_keys,
                                                         const MeasuredStack& candidate,
                                                         const StringMap& candidate_keys,
                                                         bool has_two_workloads = false);

/// Measures two subjects in fresh processes, in random order, until it is decided.
/// An interruption ends it early, with `provenance.interrupted` set.
Comparison compare_side_by_side(const Side& base, const Side& candidate,
                                const CompareOptions& options);

/// The comparison, for a caller that has no use for half of one. Throws Interrupted.
Comparison uninterrupted(Comparison comparison);
/// An uninterrupted `compare_side_by_side` of the base and the candidate.
Comparison compared_to_the_end(const std::vector<Side>& sides, const CompareOptions& options);

/// `compare_side_by_side` for two workloads, or two cases of one; studies/case_pairs.hpp says which
/// cases meet. Throws BadInput if none do.
Comparison compare_workloads(const Side& base, const Side& candidate,
                             const CompareOptions& options);

Comparison compare_saved(const RunResult& base, const RunResult& candidate, Metric metric,
                         std::optional<double> tolerance, ErrorRates rates = {});

}  // namespace perfrepro
