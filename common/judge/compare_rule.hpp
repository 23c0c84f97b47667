#pragma once

#include "judge/sequential_test.hpp"

namespace perfrepro {

struct CompareRule {
  Metric metric = Metric::wall;
  /// A fraction: 0.03 for 3%.
  double tolerance = 0;
  /// The cases compared in this run, which share its rate of false alarms.
  std::size_t cases_tested = 1;
  /// The sides were measured in the same rounds, so each round's own ratio is a sample.
  bool is_paired = true;
  ErrorRates rates = {};
  /// The user has not chosen the tolerance, so time that is bound by the host gets the host's.
  bool allows_for_host = false;

  [[nodiscard]] Verdict verdict_on(const Evidence& ratio) const {
    return verdict_on_ratio(ratio, tolerance, rates.shared_by(cases_tested));
  }
};

double default_tolerance(bool on_gpu);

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
