#pragma once

#include "matrix/stack.hpp"
#include "studies/sweep/sweep.hpp"

namespace perfrepro {

/// Builds the replay program for the base and for the candidate. Throws CannotRunHere or
/// CannotMeasure.
SweepBench bench_on_stacks(const Installation& installation, const std::vector<Stack>& stacks,
                           const MeasureOptions& options);

}  // namespace perfrepro
