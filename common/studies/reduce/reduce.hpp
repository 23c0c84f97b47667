#pragma once

#include "model/reduction.hpp"
#include "studies/explain/explain.hpp"

namespace perfrepro {

/// A workload of one source file, which is written into the folder.
using WorkloadOfFile = std::function<Workload(const fs::path& folder, const std::string& name,
                                              const std::string& file, const std::string& text)>;

struct ReduceTools {
  /// The workload on the base and on the candidate.
  std::vector<Side> sides;
  CompareOptions options;
  PrepareOnStacks prepare;
  WorkloadOfFile workload_of;
};

/// Goes on from the reduction's comparison: records the case that slowed most, finds the calls that
/// are slower alone, shrinks and confirms them. After an exception it still holds what was found.
void reduce(Reduction& reduction, const ReduceTools& tools);

}  // namespace perfrepro
