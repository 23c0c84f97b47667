#pragma once

#include "model/result.hpp"

namespace perfrepro {

struct CompareRule {
  Metric metric = Metric::wall;
  /// A fraction: 0.03 for 3%.
  double tolerance = 0;
  /// The cases compared in this run, which share its allowance of false alarms.
  std::size_t questions = 1;
  /// The two processes of each round took turns, so the round's own ratio is the sample.
  bool is_paired = false;
};

double default_tolerance(bool on_gpu);

/// `slower`, `faster`, `same` or `inconclusive`.
Verdict verdict_on_ratio(const Interval& ratio, double tolerance);

ComparedCase compare_case(const Measurement& base, const Measurement& candidate,
                          const CompareRule& rule);

}  // namespace perfrepro
