#pragma once

#include "workloads/command/watch.hpp"

/// What the cases `step` and `job` say of themselves, from the first process of a side.
namespace perfrepro {

CaseNotes notes_of_step(const SeenRun& seen);
CaseNotes notes_of_job(const SeenRun& seen, const JobShape& shape);

}  // namespace perfrepro
