#include "workloads/command/turn_pipes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <cstring>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// It is open at both ends, so that neither side waits for the other to open it.
Descriptor new_pipe(const fs::path& path) {
  Descriptor pipe(mkfifo(path.c_str(), 0600) == 0 ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (pipe) return pipe;
  throw CannotMeasure(fmt::format("cannot make {}: {}", path.string(), std::strerror(errno)));
}

}  // namespace

TurnPipes::TurnPipes(const fs::path& folder)
    : paused_(new_pipe(folder / "paused")), resumed_(new_pipe(folder / "resumed")) {}

bool TurnPipes::await_pause(double seconds) const {
  pollfd wait{paused_.get(), POLLIN, 0};
  char sign = 0;
  return poll(&wait, 1, static_cast<int>(seconds * 1e3)) > 0 && read(wait.fd, &sign, 1) == 1;
}

void TurnPipes::resume() const {
  if (!resumed_.write_all(".")) throw CannotMeasure("it could not be told to go on");
}

}  // namespace perfrepro
