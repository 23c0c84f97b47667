#pragma once

#include "measure/sampler.hpp"
#include "workloads/command/run.hpp"

/// A command that is measured from outside: by its whole time, or by a figure that it prints.
namespace perfrepro {

/// `loaded` is filled by the first worker, from a run that is not measured and that warms the
/// caches. `remark` says what is measured.
std::unique_ptr<Worker> start_outside_worker(const CommandLaunch& launch, const std::string& remark,
                                             std::optional<Environment>& loaded);

}  // namespace perfrepro
