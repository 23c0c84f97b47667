#pragma once

#include "ops/replay/replay.hpp"

namespace perfrepro {

/// What may set this call apart from the op's others, each worded to follow "with": its dtypes,
/// layouts, size and values.
Strings traits_of(const ReplayOp& op);

}  // namespace perfrepro
