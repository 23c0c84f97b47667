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

std::optional<Pause> TurnPipes::await_pause(double seconds) const {
  pollfd wait{paused_.get(), POLLIN, 0};
  Pause told;
  if (poll(&wait, 1, static_cast<int>(seconds * 1e3)) <= 0) return std::nullopt;
  return read(wait.fd, &told, sizeof told) > 0 ? std::optional(told) : std::nullopt;
}

void TurnPipes::resume(std::int32_t core) const {
  if (write(resumed_.get(), &core, sizeof core) < 0)
    throw CannotMeasure("it could not be told to go on");
}

}  // namespace perfrepro
