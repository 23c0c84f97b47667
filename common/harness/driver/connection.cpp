#include "harness/driver/connection.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "support/process.hpp"

namespace perfrepro {
namespace {

/// Moves one of our descriptors to where a workload will not read or write it by accident.
int out_of_reach(int number) {
  constexpr int kLowest = 100;
  const int moved = fcntl(number, F_DUPFD_CLOEXEC, kLowest);
  const Descriptor nothing(open("/dev/null", O_RDWR));
  dup2(nothing.get(), number);
  return moved;
}

struct Connection {
  Descriptor requests;
  Descriptor events;
};

const Connection& connection() {
  static const Connection open = {Descriptor(out_of_reach(STDIN_FILENO)),
                                  Descriptor(out_of_reach(kEventDescriptor))};
  return open;
}

}  // namespace

void emit(const protocol::Event& event) {
  if (!connection().events.write_all(protocol::to_line(event) + '\n')) leave(EXIT_FAILURE);
}

protocol::Request read_request() {
  static std::string unread;
  while (!includes(unread, "\n")) {
    std::array<char, 4096> block{};
    const ssize_t count = read(connection().requests.get(), block.data(), block.size());
    // A DataLoader handles SIGCHLD, which comes each time that its workers are stopped.
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) leave(EXIT_SUCCESS);  // started ahead, and not needed
    unread.append(block.data(), static_cast<std::size_t>(count));
  }
  std::string line = unread.substr(0, unread.find('\n'));
  unread.erase(0, line.size() + 1);
  return protocol::parse_request(std::move(line));
}

void leave(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

void give_up(const std::string& cause) {
  emit(protocol::Failed{cause});
  leave(EXIT_FAILURE);
}

}  // namespace perfrepro
