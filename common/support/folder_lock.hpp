#pragma once

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// An exclusive lock on a folder itself. It holds between users and caches, and leaves no file.
class FolderLock {
 public:
  /// Creates the folder if it is missing, and waits for the lock.
  explicit FolderLock(const fs::path& folder);

 private:
  Descriptor folder_;
};

}  // namespace perfrepro
