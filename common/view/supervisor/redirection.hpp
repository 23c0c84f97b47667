#pragma once

#include "view/supervisor/call.hpp"

namespace perfrepro::view {

/// Decides what becomes of a call, so that it acts on the process's view. If it places bytes, it
/// may be asked again. `aliases` has the real paths for those of protocol.hpp.
void redirect(Call& call, const StringMap& aliases);

}  // namespace perfrepro::view
