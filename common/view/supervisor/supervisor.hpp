#pragma once

#include <map>
#include <memory>
#include <set>

#include "view/supervisor/call.hpp"

namespace perfrepro::view {

/// Traces a process and all that it starts, and has their calls redirected.
class Supervisor {
 public:
  /// Attaches to the process, which then installs the filter. If this process dies, the kernel
  /// kills all that it traces.
  Supervisor(pid_t first, Storage& storage, const std::string& fast_reads_library);

  /// Returns when the first process has ended, and all the others have been killed.
  void run();

 private:
  /// A call that the kernel is running, with other arguments than the program's.
  struct Running {
    Registers original;
    Word block = 0;
    std::function<long(long)> on_return = {};
    /// It is in fact an mmap() for a new block, after which the program's call is made again.
    bool maps_block = false;
    bool has_passed_entry = false;
  };
  struct Thread {
    std::shared_ptr<Process> process;
    std::optional<Running> running = {};
  };

  void on_stop(pid_t id, int status);
  void on_call(pid_t id, Thread& thread);
  void on_return(pid_t id, Thread& thread, Running& running);
  void on_new_thread(pid_t id, const std::shared_ptr<Process>& parent);
  void on_exit(pid_t id);

  pid_t first_;
  Overlay overlay_;
  StringMap aliases_;
  std::map<pid_t, Thread> threads_;
  /// New threads that have stopped before their parent did, so that their process is not known yet.
  std::set<pid_t> unclaimed_;
  bool is_ending_ = false;
  /// In gVisor and before Linux 4.8, a call stops once more between the filter and its run.
  std::optional<bool> stops_at_entry_;
};

}  // namespace perfrepro::view
