// usage: perfrepro-view FOLDER [SHARED_PREFIX...] -- PROGRAM ARGUMENT0 [ARGUMENT...]
//
// Becomes PROGRAM, in a private view of the files whose writes are kept in FOLDER until it ends. It
// is a launcher as support/process.hpp describes: the supervisor is a child of this one's parent.

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

#include "support/files.hpp"
#include "support/process.hpp"
#include "view/supervisor/paths.hpp"
#include "view/supervisor/supervisor.hpp"
#include "view/supervisor/system_calls.hpp"

namespace perfrepro::view {
namespace {

constexpr const char* kAdvice =
    ". Your files could not be protected from it, so it was not started. It needs ptrace and "
    "seccomp for its own child (kernel.yama.ptrace_scope of 0 or 1, and no debugger around "
    "perfrepro), and room in TMPDIR. Or add --keep-writes, and let it write your real files";

/// Runs a step, and names it in the error that it throws.
template <class Step>
auto attempt(const std::string& what, const Step& step) {
  try {
    return step();
  } catch (const std::system_error& error) {
    throw std::runtime_error(what + ": " + error.code().message());
  }
}

/// It must outlive the program to clean up, so nothing that is meant for the program may reach it.
void detach() {
  setsid();
  prctl(PR_SET_NAME, "supervisor");
  for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  for (char** entry = environ; *entry != nullptr; ++entry)
    std::memset(*entry, 0, std::strlen(*entry));
  for (int number = 0; number <= kLauncherDescriptor; ++number) close(number);
}

/// Answers with a line that is empty once it has attached, and else says why it could not.
void supervise(pid_t program, Descriptor channel, const std::string& folder,
               const Strings& shared) {
  detach();
  static_cast<void>(channel.read_all());
  try {
    Storage storage =
        attempt("its writes cannot be kept in " + folder, [&] { return Storage(folder, shared); });
    const std::string library =
        parent_of(link_target("/proc/self/exe")) + "/libperfrepro_fast_reads.so";
    Supervisor supervisor =
        attempt("ptrace is denied", [&] { return Supervisor(program, storage, library); });
    if (!channel.write_all("\n")) kill(program, SIGKILL);
    channel.reset();
    supervisor.run();
  } catch (const std::exception& error) {
    static_cast<void>(channel.write_all(error.what()));
  }
}

void enter_view(const Descriptor& report, const std::string& folder, const Strings& shared) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  Descriptor channel(ends[0]);
  Descriptor other(fcntl(Descriptor(ends[1]).get(), F_DUPFD_CLOEXEC, kLauncherDescriptor + 1));
  const pid_t program = getpid();
  // A child of the program would disturb its wait().
  const long supervisor = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
  require(supervisor >= 0);
  if (supervisor == 0) {
    channel.reset();
    supervise(program, std::move(other), folder, shared);
    _exit(0);
  }
  other.reset();
  static_cast<void>(report.write_all(std::to_string(supervisor) + '\n'));
  prctl(PR_SET_PTRACER, supervisor);  // for Yama, under which only ancestors may trace by default
  shutdown(channel.get(), SHUT_WR);
  if (const std::string answer = channel.read_all(); answer != "\n")
    throw std::runtime_error(answer.empty() ? "its supervisor ended at once" : answer);
  attempt("seccomp is denied", install_filter);
  attempt("its calls cannot be redirected", [] { require(access(kChangesPath, R_OK) == 0); });
}

void prepare_program() {
  // The kernel would write a core file past the view.
  rlimit core{};
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
  for (const char* name : kLoaderVariables) {
    const std::string deferred = std::string(kDeferredPrefix) + name;
    if (const char* value = std::getenv(deferred.c_str())) setenv(name, value, 1);
    unsetenv(deferred.c_str());
  }
  // Last, so that a library of the user's that replaces the same functions still gets its calls.
  setenv("LD_PRELOAD", trim(environment_variable("LD_PRELOAD") + ' ' + kFastReadsPath).c_str(), 1);
}

}  // namespace
}  // namespace perfrepro::view

int main(int argc, char** argv) {
  using namespace perfrepro;
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  if (dashes - argv < 2 || end - dashes < 3) {
    std::fputs(
        "usage: perfrepro-view FOLDER [SHARED_PREFIX...] -- PROGRAM ARGUMENT0 [ARGUMENT...]\n",
        stderr);
    return 2;
  }
  const bool has_report = fcntl(kLauncherDescriptor, F_SETFD, FD_CLOEXEC) == 0;
  const Descriptor report(has_report ? kLauncherDescriptor : -1);
  try {
    view::enter_view(report, argv[1], Strings(argv + 2, dashes));
  } catch (const std::exception& error) {
    const std::string message = error.what() + std::string(view::kAdvice);
    if (!report.write_all(message)) std::fprintf(stderr, "%s\n", message.c_str());
    return 1;
  }
  view::prepare_program();
  execv(dashes[1], dashes + 2);
  std::perror(dashes[1]);
  return 127;
}
