#include "view/supervisor/supervisor.hpp"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "view/supervisor/paths.hpp"
#include "view/supervisor/redirection.hpp"

namespace perfrepro::view {
namespace {

/// As PTRACE_O_TRACESYSGOOD marks it.
constexpr int kSystemCallStop = SIGTRAP | 0x80;

pid_t thread_of_event(pid_t id) {
  unsigned long message = 0;
  require(ptrace(PTRACE_GETEVENTMSG, id, 0, &message) == 0);
  return static_cast<pid_t>(message);
}

Registers mapping_a_block(Registers registers) {
  registers.set_number(SYS_mmap);
  int index = 0;
  for (const Word argument : std::initializer_list<Word>{
           0, Call::kBlockSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, ~0ULL, 0})
    registers.argument(index++) = argument;
  return registers;
}

}  // namespace

Supervisor::Supervisor(pid_t first, Storage& storage, const std::string& fast_reads_library)
    : first_(first),
      overlay_(storage),
      aliases_{{kFastReadsPath, fast_reads_library}, {kChangesPath, storage.changes_file()}} {
  threads_[first] = {std::make_shared<Process>(Process{first, overlay_})};
  constexpr long kOptions = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL |
                            PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                            PTRACE_O_TRACEEXEC;
  require(ptrace(PTRACE_SEIZE, first, 0, kOptions) == 0);
}

void Supervisor::run() {
  for (;;) {
    int status = 0;
    const pid_t id = waitpid(-1, &status, __WALL);
    if (id < 0 && errno == EINTR) continue;
    if (id < 0) return;
    try {
      WIFSTOPPED(status) ? on_stop(id, status) : on_exit(id);
    } catch (const std::exception&) {
      kill(id, SIGKILL);  // it is dying already, or else must not go on with a call half changed
    }
  }
}

void Supervisor::on_stop(pid_t id, int status) {
  if (is_ending_) return void(kill(id, SIGKILL));
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  const auto found = threads_.find(id);
  if (found == threads_.end()) return void(unclaimed_.insert(id));
  Thread& thread = found->second;
  long delivered = 0;
  if (event == PTRACE_EVENT_SECCOMP) {
    on_call(id, thread);
  } else if (event == PTRACE_EVENT_STOP) {
    // Stopped by a signal, it must stay so until SIGCONT.
    if (signal != SIGTRAP) return void(ptrace(PTRACE_LISTEN, id, 0, 0));
  } else if (event == PTRACE_EVENT_EXEC) {
    thread.running.reset();
    thread.process->free_blocks.clear();
    // Whichever thread called it now has the number of the process.
    if (const pid_t former = thread_of_event(id); former != id) threads_.erase(former);
  } else if (event != 0) {
    on_new_thread(thread_of_event(id), thread.process);
  } else if (signal != kSystemCallStop) {
    delivered = signal;
  } else if (thread.running) {
    on_return(id, thread, *thread.running);
  }
  ptrace(thread.running ? PTRACE_SYSCALL : PTRACE_CONT, id, 0, delivered);
}

void Supervisor::on_call(pid_t id, Thread& thread) {
  std::vector<Word>& blocks = thread.process->free_blocks;
  Registers original(id);
  Call call{*thread.process, id, original, blocks.empty() ? 0 : blocks.back()};
  try {
    redirect(call, aliases_);
    if (call.placed.size() > Call::kBlockSize) refuse(E2BIG);
    if (call.block != 0 && !call.placed.empty()) write_bytes(id, call.block, call.placed);
  } catch (const std::system_error& refusal) {
    call.result = -refusal.code().value();
  }
  if (call.result) {
    original.set_number(-1);
    original.set_result(*call.result);
    original.store(id);
  } else if (call.placed.empty()) {
    if (call.on_return) thread.running = {original, 0, call.on_return};
  } else if (call.block == 0) {
    // The stack has no safe room for a path: a goroutine's is small, and borders on others.
    mapping_a_block(original).store(id);
    thread.running = {original, 0, {}, /*maps_block=*/true};
  } else {
    blocks.pop_back();
    call.registers.store(id);
    thread.running = {original, call.block, call.on_return};
  }
}

void Supervisor::on_return(pid_t id, Thread& thread, Running& running) {
  const Registers now(id);
  // The first such call is an mmap(), an open() or a getdents(), which never give ENOSYS.
  if (!stops_at_entry_) stops_at_entry_ = now.looks_like_entry();
  if (*stops_at_entry_ && !std::exchange(running.has_passed_entry, true)) return;
  const bool has_mapped = running.maps_block && now.result() > 0;
  const Word block = has_mapped ? now.result() : running.block;
  if (block != 0) thread.process->free_blocks.push_back(block);
  if (has_mapped) {
    running.original.rewind();
  } else {
    running.original.set_result(running.on_return ? running.on_return(now.result()) : now.result());
  }
  running.original.store(id);
  thread.running.reset();
}

void Supervisor::on_new_thread(pid_t id, const std::shared_ptr<Process>& parent) {
  const std::string task = "/proc/" + std::to_string(parent->id) + "/task/" + std::to_string(id);
  const bool is_of_parent = access(task.c_str(), F_OK) == 0;
  threads_[id] = {is_of_parent ? parent : std::make_shared<Process>(Process{id, overlay_})};
  if (unclaimed_.erase(id) > 0) ptrace(PTRACE_CONT, id, 0, 0);
}

void Supervisor::on_exit(pid_t id) {
  unclaimed_.erase(id);
  threads_.erase(id);
  if (id != first_) return;
  is_ending_ = true;
  for (const pid_t waiting : unclaimed_) kill(waiting, SIGKILL);
  for (const auto& [other, thread] : threads_) kill(other, SIGKILL);
}

}  // namespace perfrepro::view
