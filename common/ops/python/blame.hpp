#pragma once

#include "ops/python/function_profile.hpp"

namespace perfrepro {

struct BlameRequest {
  bool got_slower = true;
  /// The time of one call, or the size of the difference, as measured with no profiler. 0 if that
  /// is not known.
  double measured_ms = 0;
};

/// The functions that explain the candidate's time, or with a base the difference; the largest
/// share first. Each list has one profile for each process. With a base, a function is listed only
/// if it is blamed between any two of them.
std::vector<ExplainedFunction> blame_functions(const std::vector<FunctionProfile>& base,
                                               const std::vector<FunctionProfile>& candidate,
                                               const BlameRequest& request);

/// The arguments of this function, and of those on its path, whose defaults differ.
std::vector<ChangedDefault> changed_arguments(const ExplainedFunction& guilty,
                                              const FunctionProfile& base,
                                              const FunctionProfile& candidate);

}  // namespace perfrepro
