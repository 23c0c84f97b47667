#pragma once

#include "ops/profile/profile.hpp"
#include "ops/python/function_profile.hpp"
#include "studies/compare.hpp"

namespace perfrepro {

/// What the profiled processes of one side saw of a case.
struct SideProfile {
  Profile ops;
  /// One for each process of a workload that runs Python.
  std::vector<FunctionProfile> functions = {};
  std::optional<CompileRecord> compile = {};
  /// A command with no steps: its functions are of a whole run, and it has no ops.
  bool is_whole_run = false;
};

/// `measured` has the case as each side timed it, and `weights` the cases that it is made of.
std::vector<SideProfile> take_profiles(const std::vector<Side>& sides,
                                       const std::vector<Measurement>& measured,
                                       const std::map<std::string, double>& weights,
                                       const CompareOptions& options);

/// The calls of a Python workload that take indices, for telling_patterns. None if it cannot say.
std::vector<JsonNode> calls_with_indices(const Side& side, const std::string& case_name,
                                         const MeasureOptions& options);

}  // namespace perfrepro
