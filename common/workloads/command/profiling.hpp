#pragma once

#include "workloads/command/job.hpp"

namespace perfrepro {

/// Writes the trace and the profiles of a tracing job. Steps are profiled by their ops and their
/// functions; a timer by the functions within it; and any other case by its functions, from the
/// start of the command. Throws CannotMeasure.
void profile_command(const CommandLaunch& launch, const protocol::Setup& setup,
                     const protocol::TracingJob& job, const FirstRun& first,
                     const SharedPlan& plan);

}  // namespace perfrepro
