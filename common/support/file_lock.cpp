#include "support/file_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace perfrepro {

FileLock::FileLock(const fs::path& file, const std::string& doing) {
  const auto failure = [&] {
    const std::string cause = std::strerror(errno);
    return CannotMeasure(
        fmt::format("cannot lock {}: {}{}", file.string(), cause, cure_if_in_cache(file)));
  };
  std::error_code reported_by_open;
  fs::create_directories(file.parent_path(), reported_by_open);
  file_ = Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!file_) throw failure();
  for (bool said = false; flock(file_.get(), LOCK_EX | LOCK_NB) != 0; said = true) {
    if (errno != EWOULDBLOCK) throw failure();
    if (!said) progress("waiting for another perfrepro that is " + doing);
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace perfrepro
