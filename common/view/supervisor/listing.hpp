#pragma once

#include "view/supervisor/call.hpp"

namespace perfrepro::view {

/// For getdents. The real folder is read, less what was removed, and then come the names that only
/// the view has.
void list_folder(Call& call);

}  // namespace perfrepro::view
