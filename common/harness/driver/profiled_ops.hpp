#pragma once

#include "perfrepro/detail/backend.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// Tells the sink of the ops that perfrepro_worker/op_profiler.py listed, nested as they ran.
void hand_over_ops(const Json& marks, detail::OpSink& sink);

}  // namespace perfrepro
