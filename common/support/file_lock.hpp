#pragma once

#include <string>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// An exclusive lock between processes, which the system releases if its holder dies.
class FileLock {
 public:
  /// Waits for the lock, and says once that it waits for another perfrepro that is `doing`.
  FileLock(const fs::path& file, const std::string& doing);

 private:
  Descriptor file_;
};

}  // namespace perfrepro
