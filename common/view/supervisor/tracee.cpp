#include "view/supervisor/tracee.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "view/supervisor/paths.hpp"

namespace perfrepro::view {
namespace {

template <class Request, class Value>
void transfer(Request request, pid_t thread, long kind, Value value) {
  iovec place{value, sizeof *value};
  require(ptrace(request, thread, kind, &place) == 0);
}

iovec remote(Word address, std::size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

#if defined(__x86_64__)

Registers::Registers(pid_t thread) {
  transfer(PTRACE_GETREGSET, thread, NT_PRSTATUS, &values_);
  number_ = static_cast<long>(values_.orig_rax);
}

void Registers::store(pid_t thread) const {
  user_regs_struct values = values_;
  values.orig_rax = number_;
  transfer(PTRACE_SETREGSET, thread, NT_PRSTATUS, &values);
}

Word& Registers::argument(int index) {
  return *std::array{&values_.rdi, &values_.rsi, &values_.rdx,
                     &values_.r10, &values_.r8,  &values_.r9}
              .at(index);
}

long Registers::result() const { return static_cast<long>(values_.rax); }
void Registers::set_result(long result) { values_.rax = result; }
bool Registers::looks_like_entry() const { return result() == -ENOSYS; }

void Registers::rewind() {
  values_.rip -= 2;
  values_.rax = number_;
}

#elif defined(__aarch64__)

Registers::Registers(pid_t thread) {
  transfer(PTRACE_GETREGSET, thread, NT_PRSTATUS, &values_);
  number_ = static_cast<long>(values_.regs[8]);
}

void Registers::store(pid_t thread) const {
  user_regs_struct values = values_;
  int number = static_cast<int>(number_);
  transfer(PTRACE_SETREGSET, thread, NT_PRSTATUS, &values);
  transfer(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &number);
}

Word& Registers::argument(int index) { return values_.regs[index]; }
long Registers::result() const { return static_cast<long>(values_.regs[0]); }
void Registers::set_result(long result) { values_.regs[0] = result; }
bool Registers::looks_like_entry() const { return values_.regs[7] == 0; }
void Registers::rewind() { values_.pc -= 4; }

#else
#error "the private view of files is written for x86-64 and AArch64"
#endif

std::string read_bytes(pid_t thread, Word address, std::size_t size) {
  std::string bytes(size, '\0');
  const iovec here{bytes.data(), size};
  const iovec there = remote(address, size);
  if (process_vm_readv(thread, &here, 1, &there, 1, 0) != static_cast<ssize_t>(size))
    refuse(EFAULT);
  return bytes;
}

std::string read_path(pid_t thread, Word address) {
  // No block crosses the end of a page, beyond which there may be no memory.
  constexpr Word kBlock = 512;
  std::string text;
  while (text.size() < PATH_MAX) {
    const Word next = address + text.size();
    text += read_bytes(thread, next, kBlock - next % kBlock);
    if (const auto end = text.find('\0'); end != std::string::npos) return text.substr(0, end);
  }
  refuse(ENAMETOOLONG);
}

void write_bytes(pid_t thread, Word address, std::string_view bytes) {
  const iovec here{const_cast<char*>(bytes.data()), bytes.size()};
  const iovec there = remote(address, bytes.size());
  if (process_vm_writev(thread, &here, 1, &there, 1, 0) != static_cast<ssize_t>(bytes.size()))
    refuse(EFAULT);
}

}  // namespace perfrepro::view
