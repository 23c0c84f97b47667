#pragma once

#include "matrix/installation.hpp"
#include "support/process.hpp"

namespace perfrepro {

/// The command as it is started so that it harms nothing: what it writes is discarded, except in
/// caches, in our temporary folders and in `writable`, and its experiment trackers are offline.
/// With --keep-writes it stays as it is.
Command in_private_view(Command command, const Installation& installation,
                        const fs::path& writable = {});

}  // namespace perfrepro
