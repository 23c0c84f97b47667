#include "support/file_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <cstring>
#include <regex>
#include <thread>

#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// " (process 123)", or nothing if the holder is on another machine or in another container.
std::string holder_of(const Descriptor& file) {
  struct stat status {};
  fstat(file.get(), &status);
  const std::string locks = try_read_file("/proc/locks").value_or("");
  const std::regex held(fmt::format(R"(WRITE ([1-9]\d*) \w+:\w+:{} )", status.st_ino));
  std::smatch found;
  return std::regex_search(locks, found, held) ? " (process " + found.str(1) + ")" : "";
}

}  // namespace

bool await_lock(const Descriptor& file, int operation, const std::string& doing) {
  double next_news = 1;
  for (const Stopwatch waited; flock(file.get(), operation | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) return false;
    if (waited.seconds() >= next_news) {
      next_news += kSecondsBetweenNews;
      progress(fmt::format("waiting for another perfrepro{} that is {}, {:.0f} s", holder_of(file),
                           doing, waited.seconds()));
    }
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

FileLock::FileLock(const fs::path& file, const std::string& doing) {
  std::error_code reported_by_open;
  fs::create_directories(file.parent_path(), reported_by_open);
  file_ = Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!file_ || !await_lock(file_, LOCK_EX, doing))
    throw CannotMeasure(file_failure("lock", file, errno));
}

FolderLock::FolderLock(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw BadInput(file_failure("create", folder, error.value()));
  folder_ = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) throw BadInput(file_failure("open", folder, errno));
  // Some network file systems have no locks, and writing there must still be possible.
  if (!await_lock(folder_, LOCK_EX, "writing to " + folder.string()))
    progress(fmt::format("warning: {}; write there from one process at a time",
                         file_failure("lock", folder, errno)));
}

}  // namespace perfrepro
