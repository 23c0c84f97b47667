#pragma once

#include <functional>

#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {

struct TracingPlan {
  Strings cases;
  /// For each side.
  int processes = 1;
  /// Records one call of each case, with every argument.
  bool for_replay = false;
  /// Times are not needed, so PyTorch's profiler will do where the recorder cannot be built.
  bool only_counts_work = false;
};

/// Traces the cases in fresh processes, and hands each trace over with its side's index. The sides
/// take turns, so that a drifting machine favours neither. Throws CannotMeasure, or CannotRunHere
/// if all is skipped.
void trace_sides(const std::vector<Side>& sides, const TracingPlan& plan,
                 const MeasureOptions& options, const std::function<void(std::size_t, Trace)>& use);

}  // namespace perfrepro
