#include "machine/background.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "support/text.hpp"

namespace perfrepro {
namespace {

bool waits_for_the_outside(const fs::path& thread) {
  // The threads of the CUDA driver and of jemalloc wait for as long as the process lives.
  const std::string name = try_read_file(thread / "comm").value_or("");
  if (starts_with(name, "cuda") || starts_with(name, "jemalloc")) return false;
  const auto call = try_read_file(thread / "syscall");
  if (!call) return fs::exists(thread);  // it cannot be told, so take the safe side
  // "running", "-1 ..." outside a system call, or the call's number and its six arguments.
  const Strings words = split(trim(*call), ' ');
  constexpr std::size_t kTimeoutOfFutex = 4;
  if (words.size() <= kTimeoutOfFutex) return false;
  const long number = std::atol(words[0].c_str());
  return number != SYS_sched_yield && (number != SYS_futex || words[kTimeoutOfFutex] != "0x0");
}

/// Helpers that Python and torch.compile keep, which do nothing during a call.
bool is_idle_helper(pid_t process) {
  const std::string command = try_read_file(folder_of_process(process) / "cmdline").value_or("");
  return command.empty() || includes(command, "compile_worker") ||
         includes(command, "resource_tracker");
}

}  // namespace

std::vector<pid_t> descendants(pid_t process) {
  std::vector<pid_t> found;
  for (const auto& thread : folder_entries(folder_of_process(process) / "task")) {
    for (const auto& word : split(trim(try_read_file(thread / "children").value_or("")), ' ')) {
      found.push_back(std::stoi(word));
      found += descendants(found.back());
    }
  }
  return found;
}

bool has_background_work() {
  const std::string own = std::to_string(syscall(SYS_gettid));
  for (const auto& thread : folder_entries("/proc/self/task")) {
    if (thread.filename() != own && waits_for_the_outside(thread)) return true;
  }
  return !all_of(descendants(getpid()), is_idle_helper);
}

}  // namespace perfrepro
