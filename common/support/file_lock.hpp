#pragma once

#include <string>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// Waits for flock(), and says now and then which other perfrepro is `doing` that, and for how long
/// it has waited. False if the lock cannot be taken, with the cause in errno.
bool await_lock(const Descriptor& file, int operation, const std::string& doing);

/// An exclusive lock between processes, which the system releases if its holder dies.
class FileLock {
 public:
  /// See await_lock.
  FileLock(const fs::path& file, const std::string& doing);

 private:
  Descriptor file_;
};

/// An exclusive lock on a folder itself, which it creates. It holds between users and caches, and
/// leaves no file.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);

 private:
  Descriptor folder_;
};

}  // namespace perfrepro
