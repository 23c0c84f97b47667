#include "view/supervisor/system_calls.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstddef>

#include "support/ranges.hpp"
#include "view/protocol.hpp"
#include "view/supervisor/paths.hpp"

namespace perfrepro::view {
namespace {

// Newer than some headers. From 424 on, all processors have the same numbers.
constexpr long kIoUringSetup = 425;
constexpr long kOpenTree = 428;
constexpr long kMoveMount = 429;
constexpr long kOpenAt2 = 437;
constexpr long kAccessAt2 = 439;
constexpr long kChmodAt2 = 452;
/// setxattrat. What came with it or later may name files.
constexpr long kFirstUnknownCall = 463;

#if defined(__x86_64__)
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#endif

using Program = std::vector<sock_filter>;

sock_filter instruction(int code, std::uint32_t value, int if_true = 0, int if_false = 0) {
  return {static_cast<std::uint16_t>(code), static_cast<std::uint8_t>(if_true),
          static_cast<std::uint8_t>(if_false), value};
}

sock_filter load(std::size_t offset) { return instruction(BPF_LD | BPF_W | BPF_ABS, offset); }
/// Its lower half.
sock_filter load_argument(int index) {
  return load(offsetof(seccomp_data, args) + index * sizeof(std::uint64_t));
}
sock_filter answer(std::uint32_t verdict) { return instruction(BPF_RET | BPF_K, verdict); }

void add_rule(Program& program, long number, const Program& rule) {
  program.push_back(instruction(BPF_JMP | BPF_JEQ, number, 0, static_cast<int>(rule.size())));
  program += rule;
}

Program rule_for(const SystemCall& call) {
  const auto answer_if_flag = [&](std::uint32_t flags, std::uint32_t verdict) {
    return Program{load_argument(call.flags), instruction(BPF_JMP | BPF_JSET, flags, 0, 1),
                   answer(verdict)};
  };
  const bool has_flags = call.flags != kNoArgument;
  const bool opens = call.action == Action::open && has_flags;
  Program rule;
  // This is how fstat() is made.
  if (call.action == Action::read && has_flags)
    rule = answer_if_flag(AT_EMPTY_PATH, SECCOMP_RET_ALLOW);
  if (opens) rule = answer_if_flag(O_ACCMODE | O_CREAT | O_TRUNC, SECCOMP_RET_TRACE);
  if (opens || call.action == Action::read || call.action == Action::working_folder) {
    rule += {load_argument(1),
             instruction(BPF_ALU | BPF_XOR, kPassKey),
             instruction(BPF_MISC | BPF_TAX, 0),
             load_argument(5),
             instruction(BPF_JMP | BPF_JEQ | BPF_X, 0, 0, 1),
             answer(SECCOMP_RET_ALLOW)};
  }
  rule.push_back(answer(SECCOMP_RET_TRACE));
  return rule;
}

}  // namespace

const std::vector<SystemCall>& watched_calls() {
  constexpr int kNone = kNoArgument;
  // The most frequent come first, for the filter.
  static const std::vector<SystemCall> calls = {
    {SYS_openat, Action::open, 0, 1, 2},
    {SYS_newfstatat, Action::read, 0, 1, 3},
    {SYS_statx, Action::read, 0, 1, 2},
    {SYS_faccessat, Action::read, 0, 1},
    {kAccessAt2, Action::read, 0, 1, 3},
    {SYS_readlinkat, Action::read, 0, 1, kNone, false},
    {SYS_statfs, Action::read, kNone, 0},
    {SYS_getxattr, Action::read, kNone, 0},
    {SYS_lgetxattr, Action::read, kNone, 0, kNone, false},
    {SYS_listxattr, Action::read, kNone, 0},
    {SYS_llistxattr, Action::read, kNone, 0, kNone, false},
    {SYS_inotify_add_watch, Action::read, kNone, 1},
    {SYS_getcwd, Action::working_folder, kNone, kNone},
    {SYS_getdents64, Action::list, 0, kNone},
    {SYS_chdir, Action::enter, kNone, 0},
    {SYS_fchdir, Action::enter, 0, kNone},
    {SYS_execve, Action::execute, kNone, 0},
    {SYS_execveat, Action::execute, 0, 1, 4},
    {SYS_truncate, Action::truncate, kNone, 0},
    {SYS_mkdirat, Action::make, 0, 1, kNone, false},
    {SYS_mknodat, Action::make, 0, 1, kNone, false},
    {SYS_symlinkat, Action::make_link, 1, 2, kNone, false},
    {SYS_unlinkat, Action::unlink, 0, 1, 2, false},
    {SYS_renameat, Action::rename, 0, 1, kNone, false},
    {SYS_renameat2, Action::rename, 0, 1, 4, false},
    {SYS_linkat, Action::link, 0, 1, 4, false},
    {SYS_fchmodat, Action::set_attributes, 0, 1},
    {SYS_fchownat, Action::set_attributes, 0, 1, 4},
    {SYS_utimensat, Action::set_attributes, 0, 1, 3},
    {SYS_setxattr, Action::set_attributes, kNone, 0},
    {SYS_lsetxattr, Action::set_attributes, kNone, 0, kNone, false},
    {SYS_removexattr, Action::set_attributes, kNone, 0},
    {SYS_lremovexattr, Action::set_attributes, kNone, 0, kNone, false},
    {SYS_fchmod, Action::set_attributes, 0, kNone},
    {SYS_fchown, Action::set_attributes, 0, kNone},
    {SYS_fsetxattr, Action::set_attributes, 0, kNone},
    {SYS_fremovexattr, Action::set_attributes, 0, kNone},
    {SYS_bind, Action::bind, kNone, kNone},
    {SYS_connect, Action::connect, kNone, kNone},
#if defined(__x86_64__)
    {SYS_open, Action::open, kNone, 0, 1},
    {SYS_creat, Action::open, kNone, 0},
    {SYS_stat, Action::read, kNone, 0},
    {SYS_lstat, Action::read, kNone, 0, kNone, false},
    {SYS_access, Action::read, kNone, 0},
    {SYS_readlink, Action::read, kNone, 0, kNone, false},
    {SYS_getdents, Action::list, 0, kNone},
    {SYS_mkdir, Action::make, kNone, 0, kNone, false},
    {SYS_mknod, Action::make, kNone, 0, kNone, false},
    {SYS_symlink, Action::make_link, kNone, 1, kNone, false},
    {SYS_unlink, Action::unlink, kNone, 0, kNone, false},
    {SYS_rmdir, Action::remove_folder, kNone, 0, kNone, false},
    {SYS_rename, Action::rename, kNone, 0, kNone, false},
    {SYS_link, Action::link, kNone, 0, kNone, false},
    {SYS_chmod, Action::set_attributes, kNone, 0},
    {SYS_chown, Action::set_attributes, kNone, 0},
    {SYS_lchown, Action::set_attributes, kNone, 0, kNone, false},
    {SYS_utime, Action::set_attributes, kNone, 0},
    {SYS_utimes, Action::set_attributes, kNone, 0},
    {SYS_futimesat, Action::set_attributes, 0, 1},
#endif
  };
  return calls;
}

void install_filter() {
  Program program = {load(offsetof(seccomp_data, arch)),
                     instruction(BPF_JMP | BPF_JEQ, kArchitecture, 1, 0),
                     answer(SECCOMP_RET_KILL),
                     load(offsetof(seccomp_data, nr)),
                     instruction(BPF_JMP | BPF_JGE, kFirstUnknownCall, 0, 1),
                     answer(SECCOMP_RET_ERRNO | ENOSYS)};
  for (const auto& call : watched_calls()) add_rule(program, call.number, rule_for(call));
  // Programs do without these, as they must on an older kernel.
  for (const long number : {kIoUringSetup, kOpenAt2, kChmodAt2})
    add_rule(program, number, {answer(SECCOMP_RET_ERRNO | ENOSYS)});
  // After these, a path would not mean to the supervisor what it means to the program.
  for (const long number :
       std::initializer_list<long>{SYS_mount, SYS_umount2, kOpenTree, kMoveMount, SYS_chroot,
                                   SYS_pivot_root, SYS_setns, SYS_open_by_handle_at})
    add_rule(program, number, {answer(SECCOMP_RET_ERRNO | EPERM)});
  program.push_back(answer(SECCOMP_RET_ALLOW));

  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  // Without the flag, kernels before 5.16 restrict speculation, which would slow the program.
  require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
              0 ||
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

}  // namespace perfrepro::view
