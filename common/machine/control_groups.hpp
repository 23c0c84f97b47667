#pragma once

#include <optional>

#include "support/files.hpp"

/// What a container or a scheduler allows this process. `root` is where proc/ and sys/ are.
namespace perfrepro {

/// What can still be taken without swapping.
double available_memory_bytes(const fs::path& root = "/");

/// In cores, if there is one.
std::optional<double> cpu_quota(const fs::path& root = "/");

}  // namespace perfrepro
