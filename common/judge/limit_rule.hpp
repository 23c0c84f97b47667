#pragma once

#include "judge/sequential_test.hpp"
#include "model/threshold.hpp"

namespace perfrepro {

struct LimitRule {
  Thresholds thresholds;
  /// The stack being judged, for entries that name exceptions.
  MeasuredStack stack;
  /// The limits held in this run, which share its rate of false alarms.
  std::size_t limits_tested = 1;
  /// A fraction. If set, it replaces the margin of each limit that has its recorded figure.
  std::optional<double> margin = {};
  /// Without them, or without a precision that its work needs, a roofline limit is passed over.
  std::optional<Peaks> peaks = {};
  ErrorRates rates = {};
};

/// Holds a case to each of its thresholds. `others` has the cases that its ratios refer to.
RunCase judge_case(const Measurement& measurement, const std::vector<Measurement>& others,
                   const LimitRule& rule);

/// Whether a threshold's exception means this stack: by its name, or by all the keys it gives.
bool stack_matches(const std::string& pattern, const MeasuredStack& stack);

}  // namespace perfrepro
