#include "support/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <thread>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace perfrepro {

FolderLock::FolderLock(const fs::path& folder) {
  constexpr std::chrono::milliseconds kPause(10);
  constexpr int kQuietAttempts = 100;
  const auto failure = [&](const char* action, int cause) {
    return BadInput(fmt::format("cannot {} {}: {}{}", action, folder.string(), std::strerror(cause),
                                cure_if_in_cache(folder)));
  };
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw failure("create", error.value());
  folder_ = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) throw failure("open", errno);
  for (int attempt = 0; flock(folder_.get(), LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (errno != EWOULDBLOCK) {
      // Some network file systems have no locks, and writing there must still be possible.
      progress(fmt::format("warning: {}; write there from one process at a time",
                           failure("lock", errno).what()));
      return;
    }
    if (attempt == kQuietAttempts)
      progress("waiting for another perfrepro that is writing to " + folder.string());
    throw_if_interrupted();
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace perfrepro
