// Preloaded into each process of a view. A call that the supervisor sees costs two context
// switches, so this lets those pass that only read what nobody has changed. It is only a short cut:
// a program that does not load it sees the same files.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "view/protocol.hpp"

namespace perfrepro::view {
namespace {

/// No system call returns it.
constexpr long kUndecided = LONG_MIN;

const Changes* changes = nullptr;

template <class Pointee>
long word(Pointee* pointer) {
  return reinterpret_cast<long>(pointer);
}

/// Returns minus errno on failure. The pass must not stay in its register for a later call to use.
long system_call(long number, long first, long second, long third, long fourth, long pass) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = fourth;
  register long r9 __asm__("r9") = pass;
  __asm__ volatile("syscall; xor %%r9d, %%r9d"
                   : "+a"(number), "+r"(r9)
                   : "D"(first), "S"(second), "d"(third), "r"(r10)
                   : "rcx", "r11", "memory", "cc");
  return number;
#else
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x3 __asm__("x3") = fourth;
  register long x5 __asm__("x5") = pass;
  __asm__ volatile("svc 0; mov x5, xzr"
                   : "+r"(x0), "+r"(x5)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3)
                   : "memory");
  return x0;
#endif
}

long direct(long number, long first, long second, long third = 0, long fourth = 0) {
  return system_call(number, first, second, third, fourth, second ^ kPassKey);
}

long supervised(long number, long first, long second, long third = 0, long fourth = 0) {
  return system_call(number, first, second, third, fourth, 0);
}

int with_errno(long result) {
  if (result >= 0) return static_cast<int>(result);
  errno = static_cast<int>(-result);
  return -1;
}

bool is_unchanged(const char* path) {
  if (changes == nullptr || path == nullptr) return false;
  for (const char* end = std::strchr(path, '/'); end != nullptr; end = std::strchr(path, '/')) {
    if (changes->detours.may_hold({path, static_cast<std::size_t>(end - path)})) return false;
    path = end + 1;
  }
  const std::string_view name = path;
  return !name.empty() && name != "." && name != ".." && !changes->entries.may_hold(name);
}

/// Apart, since its buffers are large for a thread's stack.
template <class Attempt>
[[gnu::noinline]] long through_links(int folder, const char* first, const Attempt& attempt) {
  constexpr int kMostLinks = 8;
  std::array<char, PATH_MAX> path;    // NOLINT(*-member-init): filled as far as it is read
  std::array<char, PATH_MAX> target;  // NOLINT(*-member-init)
  std::memcpy(path.data(), first, std::strlen(first) + 1);  // the kernel took it, so it fits
  long result = -ELOOP;
  for (int links = 0; result == -ELOOP && links < kMostLinks; ++links) {
    const long size =
        direct(SYS_readlinkat, folder, word(path.data()), word(target.data()), PATH_MAX);
    if (size <= 0) return kUndecided;
    const char* slash = std::strrchr(path.data(), '/');
    const long kept = slash == nullptr || target[0] == '/' ? 0 : slash + 1 - path.data();
    if (kept + size >= PATH_MAX) return kUndecided;
    std::memcpy(&path[kept], target.data(), size);
    path[kept + size] = '\0';
    result = is_unchanged(path.data()) ? attempt(path.data()) : kUndecided;
  }
  return result >= 0 ? result : kUndecided;
}

/// `attempt` makes the call without following a last link, and gives -ELOOP for one to follow.
template <class Attempt>
long read_unchanged(int folder, const char* path, const Attempt& attempt) {
  if (!is_unchanged(path)) return kUndecided;
  const long result = attempt(path);
  if (result == -ELOOP) return through_links(folder, path, attempt);
  // The way up from a new folder exists only in the view.
  const bool is_absent = result == -ENOENT && std::strstr(path, "..") == nullptr;
  return result >= 0 || is_absent ? result : kUndecided;
}

long status_unless_link(int folder, const char* path, struct stat* status) {
  const long result = direct(SYS_newfstatat, folder, word(path), word(status), AT_SYMLINK_NOFOLLOW);
  return result == 0 && S_ISLNK(status->st_mode) ? -ELOOP : result;
}

[[gnu::constructor]] void map_changes() {
  const long file = supervised(SYS_openat, AT_FDCWD, word(kChangesPath), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  void* mapped = mmap(nullptr, sizeof(Changes), PROT_READ, MAP_SHARED, static_cast<int>(file), 0);
  if (mapped != MAP_FAILED) changes = static_cast<const Changes*>(mapped);
  close(static_cast<int>(file));
}

}  // namespace

extern "C" {

int fast_openat(int folder, const char* path, int flags, mode_t mode) {
  long result = kUndecided;
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_PATH | O_NOFOLLOW)) == 0) {
    result = read_unchanged(folder, path, [&](const char* name) {
      return direct(SYS_openat, folder, word(name), flags | O_NOFOLLOW);
    });
  }
  if (result == kUndecided) result = supervised(SYS_openat, folder, word(path), flags, mode);
  return with_errno(result);
}

int fast_fstatat(int folder, const char* path, struct stat* status, int flags) {
  const long result = read_unchanged(folder, path, [&](const char* name) {
    return (flags & AT_SYMLINK_NOFOLLOW) != 0
               ? direct(SYS_newfstatat, folder, word(name), word(status), flags)
               : status_unless_link(folder, name, status);
  });
  return with_errno(result != kUndecided
                        ? result
                        : supervised(SYS_newfstatat, folder, word(path), word(status), flags));
}

// Some releases of glibc make this a call that may name a file, which the filter must look into.
int fast_fstat(int file, struct stat* status) {
  return with_errno(direct(SYS_fstat, file, word(status)));
}

int fast_access(const char* path, int mode) {
  const long result = read_unchanged(AT_FDCWD, path, [&](const char* name) {
    struct stat status {};
    const long found = status_unless_link(AT_FDCWD, name, &status);
    return found < 0 || mode == F_OK ? found : direct(SYS_faccessat, AT_FDCWD, word(name), mode);
  });
  return with_errno(result != kUndecided ? result
                                         : supervised(SYS_faccessat, AT_FDCWD, word(path), mode));
}

int fast_open(const char* path, int flags, mode_t mode) {
  return fast_openat(AT_FDCWD, path, flags, mode);
}
int fast_stat(const char* path, struct stat* status) {
  return fast_fstatat(AT_FDCWD, path, status, 0);
}
int fast_lstat(const char* path, struct stat* status) {
  return fast_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
// What programs call that were built against a glibc before 2.33, as most wheels are.
int fast_xstat(int /*version*/, const char* path, struct stat* status) {
  return fast_stat(path, status);
}
int fast_lxstat(int /*version*/, const char* path, struct stat* status) {
  return fast_lstat(path, status);
}

FILE* fast_fopen(const char* path, const char* mode) {
  static FILE* (*next)(const char*, const char*) = nullptr;
  if (mode[0] != 'r' || std::strspn(mode, "rbe") != std::strlen(mode)) {
    if (next == nullptr) next = reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, "fopen"));
    return next(path, mode);
  }
  const int file = fast_open(path, std::strchr(mode, 'e') != nullptr ? O_CLOEXEC : O_RDONLY, 0);
  return file < 0 ? nullptr : fdopen(file, mode);
}

DIR* fast_opendir(const char* path) {
  const int folder = fast_open(path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC, 0);
  return folder < 0 ? nullptr : fdopendir(folder);
}

char* fast_getcwd(char* buffer, std::size_t size) {
  static char* (*next)(char*, std::size_t) = nullptr;
  if (changes != nullptr && !changes->has_other_working_folder && buffer != nullptr &&
      direct(SYS_getcwd, word(buffer), static_cast<long>(size)) > 0 && buffer[0] == '/')
    return buffer;
  if (next == nullptr) next = reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, "getcwd"));
  return next(buffer, size);
}

// By the assembler's name, since the headers declare libc's with other attributes.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PERFREPRO_REPLACE(name, function)               \
  decltype(function) function##_as##name __asm__(#name) \
      __attribute__((alias(#function), visibility("default")))
// NOLINTEND(bugprone-macro-parentheses)

PERFREPRO_REPLACE(open, fast_open);
PERFREPRO_REPLACE(open64, fast_open);
PERFREPRO_REPLACE(openat, fast_openat);
PERFREPRO_REPLACE(openat64, fast_openat);
PERFREPRO_REPLACE(stat, fast_stat);
PERFREPRO_REPLACE(stat64, fast_stat);
PERFREPRO_REPLACE(lstat, fast_lstat);
PERFREPRO_REPLACE(lstat64, fast_lstat);
PERFREPRO_REPLACE(fstat, fast_fstat);
PERFREPRO_REPLACE(fstat64, fast_fstat);
PERFREPRO_REPLACE(fstatat, fast_fstatat);
PERFREPRO_REPLACE(fstatat64, fast_fstatat);
// NOLINTBEGIN(*-reserved-identifier)
PERFREPRO_REPLACE(__xstat, fast_xstat);
PERFREPRO_REPLACE(__xstat64, fast_xstat);
PERFREPRO_REPLACE(__lxstat, fast_lxstat);
PERFREPRO_REPLACE(__lxstat64, fast_lxstat);
// NOLINTEND(*-reserved-identifier)
PERFREPRO_REPLACE(access, fast_access);
PERFREPRO_REPLACE(fopen, fast_fopen);
PERFREPRO_REPLACE(fopen64, fast_fopen);
PERFREPRO_REPLACE(opendir, fast_opendir);
PERFREPRO_REPLACE(getcwd, fast_getcwd);
}

}  // namespace perfrepro::view
