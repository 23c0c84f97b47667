#pragma once

#include "judge/sequential_test.hpp"

/// The evidence in measurements. Only what is independent counts as a sample, so the forks of one
/// process, which saved results may hold, count as one. Each gives nothing if the figure is
/// missing.
namespace perfrepro {

std::optional<Evidence> evidence_on(const Measurement& measurement, Metric metric,
                                    Statistic statistic);

/// One case over another: round by round if they were measured side by side.
std::optional<Evidence> evidence_on(const Measurement& over, const Measurement& under,
                                    Metric metric, Statistic statistic, bool is_paired);

}  // namespace perfrepro
