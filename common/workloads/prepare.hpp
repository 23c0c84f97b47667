#pragma once

#include <vector>

#include "matrix/stack.hpp"
#include "measure/sampler.hpp"
#include "workloads/workload.hpp"

/// Makes workloads ready to be measured: builds them, installs what they need, and finds their
/// cases. One that cannot run gets a fault, and the others go on.
namespace perfrepro {

struct BuildPlan {
  /// Builds also those that the stack's device cannot run.
  bool for_any_device = false;
  /// How many more this command will prepare on the stack.
  std::size_t workloads_to_come = 0;
  Purpose purpose = Purpose::measuring;
};

std::vector<Side> prepare_workloads(const Installation& installation, const Stack& stack,
                                    const Workloads& workloads, const BuildPlan& plan = {});

/// One workload on each of several stacks, whose imports then load side by side.
std::vector<Side> prepare_on_stacks(const Installation& installation,
                                    const std::vector<Stack>& stacks, const Workload& workload);

/// What stands in a result for a workload that never ran.
std::vector<Measurement> unmeasured(const Workload& workload, const Fault& fault);

}  // namespace perfrepro
