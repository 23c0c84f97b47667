#pragma once

#include "runner/measurer.hpp"
#include "trace/trace.hpp"

namespace perfrepro {

/// Profiles these cases in a process of their own, which times nothing. `for_replay` records one
/// call of each with every argument. Throws CannotMeasure.
Trace trace_cases(const Program& program, const Stack& stack, const MeasureOptions& options,
                  const Strings& cases, bool for_replay);

}  // namespace perfrepro
