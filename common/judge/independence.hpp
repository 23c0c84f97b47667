#pragma once

#include "model/measurement.hpp"

/// Forks of one process share its memory layout and its compile cache, and so its luck. They tell
/// how noisy a figure is, but count as one process when a change is to be confirmed.
namespace perfrepro {

struct ProcessValues {
  /// One for each process.
  Numbers all;
  /// The median of each group of processes that share a parent.
  Numbers independent;
};

ProcessValues values_of(const Measurement& measurement, Metric metric, Statistic statistic);

/// One case over another, round by round.
ProcessValues ratios_of(const Measurement& over, const Measurement& under, Metric metric,
                        Statistic statistic);

}  // namespace perfrepro
