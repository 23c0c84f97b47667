#include "support/guardian.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <random>
#include <set>

#include "support/descriptor.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

constexpr const char* kMarkName = "PERFREPRO_OWNER";

/// Whether it found any.
bool kill_marked(const std::string& entry) {
  bool found = false;
  for (const auto& process : folder_entries("/proc")) {
    const pid_t pid = std::atoi(process.filename().c_str());
    if (pid <= 0 || !includes(try_read_file(process / "environ").value_or(""), entry)) continue;
    found = kill(pid, SIGKILL) == 0 || found;
  }
  return found;
}

/// Reads a group's number, or its negative to forget it, until the other end is closed.
[[noreturn]] void keep_watch(int socket, const std::string& mark, const fs::path& folder) {
  setsid();
  prctl(PR_SET_NAME, "guardian");  // so that `pkill perfrepro` leaves it to do its work
  // It must hold no lock and no pipe of its owner's.
  for (const auto& entry : folder_entries("/proc/self/fd")) {
    if (const int number = std::atoi(entry.filename().c_str()); number != socket) close(number);
  }
  std::set<pid_t> groups;
  for (pid_t group = 0; recv(socket, &group, sizeof group, MSG_WAITALL) == sizeof group;) {
    if (group > 0) groups.insert(group);
    groups.erase(-group);
  }
  for (const pid_t group : groups) kill(-group, SIGKILL);
  kill_all_with(kMarkName, mark);
  remove_tree(folder);
  _exit(0);
}

fs::path unused_temporary_path() {
  const std::string chosen = environment_variable("TMPDIR");
  return fs::absolute(chosen.empty() ? "/tmp" : chosen) /
         fmt::format("perfrepro-{:08x}", std::random_device()());
}

class Guardian {
 public:
  Guardian() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    socket_ = Descriptor(ends[0]);
    const Descriptor other(ends[1]);
    pid_ = fork();
    if (pid_ == 0) keep_watch(other.get(), mark_, folder_);
  }
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian() {
    socket_.reset();
    if (pid_ > 0) waitpid(pid_, nullptr, 0);
  }

  void tell(pid_t group) const { send(socket_.get(), &group, sizeof group, MSG_NOSIGNAL); }
  [[nodiscard]] const std::string& mark() const { return mark_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  std::string mark_ =
      fmt::format("{}-{}.", getpid(), std::chrono::system_clock::now().time_since_epoch().count());
  fs::path folder_ = unused_temporary_path();
  Descriptor socket_;
  pid_t pid_ = -1;
};

const Guardian& guardian() {
  static const Guardian instance;
  return instance;
}

}  // namespace

void kill_all_with(const std::string& name, const std::string& value) {
  // One that is killed may just have forked.
  constexpr int kMostSweeps = 100;
  const std::string entry = fmt::format("{}={}", name, value);
  for (int sweep = 0; sweep < kMostSweeps && kill_marked(entry); ++sweep) usleep(10000);
}

const fs::path& own_temporary_folder() {
  static const fs::path folder = [] {
    const fs::path& path = guardian().folder();
    if (mkdir(path.c_str(), S_IRWXU) == 0) return fs::canonical(path);
    throw BadInput(fmt::format("cannot create {}: {}; set TMPDIR to a folder that you can write to",
                               path.string(), std::strerror(errno)));
  }();
  return folder;
}

void guard_process_group(pid_t group) { guardian().tell(group); }
void release_process_group(pid_t group) { guardian().tell(-group); }
StringMap::value_type guardian_mark() { return {kMarkName, guardian().mark()}; }

}  // namespace perfrepro
