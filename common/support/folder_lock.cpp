#include "support/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"

namespace perfrepro {

FolderLock::FolderLock(const fs::path& folder) {
  const auto failure = [&](const char* action, int cause) {
    return BadInput(fmt::format("cannot {} {}: {}{}", action, folder.string(), std::strerror(cause),
                                cure_if_in_cache(folder)));
  };
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw failure("create", error.value());
  folder_ = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) throw failure("open", errno);
  if (await_lock(folder_, LOCK_EX, "writing to " + folder.string())) return;
  // Some network file systems have no locks, and writing there must still be possible.
  progress(fmt::format("warning: {}; write there from one process at a time",
                       failure("lock", errno).what()));
}

}  // namespace perfrepro
