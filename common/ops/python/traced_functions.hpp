#pragma once

#include "ops/python/function_profile.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {

/// The busiest Python thread of a trace that was taken `with_stack`, for one of its steps. The cost
/// of tracing stays in it. Empty if the trace has no functions.
FunctionProfile functions_in(const Trace& trace, double steps);

}  // namespace perfrepro
