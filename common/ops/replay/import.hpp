#pragma once

#include "ops/replay/replay.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {

/// Takes each outermost op that can be made again, and for one that cannot, the ops inside it.
/// `only` holds patterns of the ops to keep, or none for all. Throws BadInput, naming `source`.
Replay replay_of(const Trace& trace, const Strings& only, const std::string& source);

}  // namespace perfrepro
