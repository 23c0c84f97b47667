#pragma once

#include "ops/reduce/python_program.hpp"
#include "studies/reduce/reduce.hpp"
#include "studies/reduce/search.hpp"

/// The processes that a reduction runs.
namespace perfrepro {

/// Records the case on the candidate. `kind` is "ops" or "library".
Recording record(const ReduceTools& tools, const ComparedCase& slowed, const char* kind);

/// It refers to the tools.
Screen screen_on_stacks(const ReduceTools& tools, const ProgramSetting& setting);

}  // namespace perfrepro
