#pragma once

#include "model/timeline.hpp"

namespace perfrepro {

/// Moves each span to when the GPU got there, since a host may be far ahead of it. Spans that the
/// GPU is not known to have reached are dropped, unless it was keeping up.
Timeline on_gpu_clock(Timeline timeline);

}  // namespace perfrepro
