#pragma once

#include <sys/types.h>

#include <vector>

#include "support/files.hpp"

namespace perfrepro {

inline fs::path folder_of_process(pid_t process) { return "/proc/" + std::to_string(process); }

/// The processes that this one has started, and theirs.
std::vector<pid_t> descendants(pid_t process);

/// Whether this process, between two calls, has a child process, or another thread that waits for
/// a time or for I/O. Such a wait goes on while the process is stopped. The threads of a compute
/// pool wait only for work, and do not count.
bool has_background_work();

}  // namespace perfrepro
