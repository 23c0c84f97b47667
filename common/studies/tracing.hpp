#pragma once

#include <functional>

#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "ops/trace/trace.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// What one process of a Python workload said beside its trace.
struct PythonReport {
  JsonNode details;
  /// The profiles of its own functions, and of its children's.
  std::vector<JsonNode> processes;
};

struct TracingPlan {
  Strings cases;
  /// For each side.
  int processes = 1;
  /// Records one call of each case, with every argument.
  bool for_replay = false;
  /// Times are not needed, so PyTorch's profiler will do where the recorder cannot be built.
  bool only_counts_work = false;
  /// "ops" or "library": Python's calls are recorded as code, and nothing is profiled.
  std::string records = {};
  /// If `use_python` is set, a Python workload makes these passes, and needs no compiler.
  protocol::PythonPasses python = {};
  std::function<void(std::size_t, const PythonReport&)> use_python = {};
};

/// Traces the cases in fresh processes, and hands each trace over with its side's index. The sides
/// take turns, so that a drifting machine favours neither. Throws CannotMeasure, or CannotRunHere
/// if all is skipped.
void trace_sides(const std::vector<Side>& sides, const TracingPlan& asked,
                 const MeasureOptions& options, const std::function<void(std::size_t, Trace)>& use);

}  // namespace perfrepro
