#pragma once

#include "model/result.hpp"

namespace perfrepro {

struct CompareRule {
  Metric metric = Metric::wall;
  /// A fraction: 0.03 for 3%.
  double tolerance = 0;
  /// The cases compared in this run, which share its significance level.
  std::size_t cases_tested = 1;
  /// The two processes of each round took turns, so the round's own ratio is the sample.
  bool is_paired = false;
};

double default_tolerance(bool on_gpu);

/// `slower`, `faster`, `same` or `inconclusive`.
Verdict verdict_on_ratio(const Interval& ratio, double tolerance);

/// The evidence on one statistic of two subjects.
struct RatioEvidence {
  /// From all processes.
  Interval shown;
  /// From independent processes alone, and at the stricter level; unset if those are too few.
  std::optional<Interval> confirming;
  std::size_t processes = 0;

  [[nodiscard]] Verdict verdict(double tolerance) const;
};

/// Nothing if a side lacks the figure.
std::optional<RatioEvidence> weigh_evidence(const Measurement& base, const Measurement& candidate,
                                            const CompareRule& rule, Statistic statistic);

ComparedCase compare_case(const Measurement& base, const Measurement& candidate,
                          const CompareRule& rule);

/// Pairs the cases of two subjects by name, and judges each pair. If `rule.cases_tested` is 0, it
/// is the number of pairs that have no fault.
std::vector<ComparedCase> compare_cases(const std::vector<Measurement>& base,
                                        const std::vector<Measurement>& candidate,
                                        CompareRule rule);

/// The fault that a case's verdict comes from, and whose it is.
struct SidesFault {
  enum class Side { base, candidate, both };
  Fault fault;
  Side side = Side::both;
};
std::optional<SidesFault> worst_fault(const Measurement& base, const Measurement& candidate);

}  // namespace perfrepro
