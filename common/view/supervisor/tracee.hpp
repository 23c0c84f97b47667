#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <string>
#include <string_view>

/// The registers and the memory of a thread that ptrace has stopped. A thread may be killed at any
/// moment, so each of these may throw std::system_error.
namespace perfrepro::view {

using Word = unsigned long long;

/// At a system call. All that differs between processors is in here.
class Registers {
 public:
  explicit Registers(pid_t thread);
  void store(pid_t thread) const;

  [[nodiscard]] long number() const { return number_; }
  /// With -1 the kernel skips the call.
  void set_number(long number) { number_ = number; }
  [[nodiscard]] Word& argument(int index);
  [[nodiscard]] long result() const;
  void set_result(long result);
  /// Whether the call has yet to run. It is also true of one that gave ENOSYS.
  [[nodiscard]] bool looks_like_entry() const;
  /// Once stored at the end of a call, these registers make their own call again.
  void rewind();

 private:
  user_regs_struct values_{};
  long number_ = 0;
};

std::string read_bytes(pid_t thread, Word address, std::size_t size);
/// Up to the first null byte.
std::string read_path(pid_t thread, Word address);
void write_bytes(pid_t thread, Word address, std::string_view bytes);

}  // namespace perfrepro::view
