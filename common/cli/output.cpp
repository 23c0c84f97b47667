#include "cli/output.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "model/files/result_file.hpp"
#include "model/verdict.hpp"
#include "report/ctest_output.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// The errno of the first write to standard output that failed.
int standard_output_error = 0;
bool lost_requested_output = false;

/// Open while a file in memory stands in for it.
Descriptor real_standard_error;
std::string own_program_word;

/// Gives standard error back, and returns what was written to it meanwhile.
std::string release_standard_error() {
  if (!real_standard_error) return {};
  std::string held = try_read_file("/proc/self/fd/2").value_or("");
  dup2(real_standard_error.get(), STDERR_FILENO);
  real_standard_error.reset();
  return held;
}

bool write_to_standard_output(const std::string& text) {
  if (standard_output_error != 0) return false;
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return true;
  standard_output_error = errno;
  progress(std::string("perfrepro: cannot write to standard output: ") +
           std::strerror(standard_output_error));
  // A reader that closed its pipe has had all that it wanted.
  if (standard_output_error != EPIPE) lost_requested_output = true;
  return false;
}

void write_anywhere(const std::string& text) {
  if (!write_to_standard_output(text) && standard_output_error != EPIPE)
    std::fputs(text.c_str(), stderr);
}

}  // namespace

void survive_closed_pipes() {
  // Unlike SIG_IGN, a handler is not inherited by the programs that this one starts.
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

void print(const std::string& text) {
  clear_status();
  write_anywhere(is_in_dashboard() ? for_dashboard(text) : as_printed(text));
}

void print_result(const std::string& tags, const std::string& summary, const std::string& body) {
  if (!is_in_dashboard()) return print(body + summary + '\n');
  // Sharing drops paths, which would leave the suggested commands without their first word.
  const std::string shown = replace_all(body, own_program_word, "perfrepro ");
  write_anywhere(ctest_output(tags, summary, trim(shown) + "\n\n" + release_standard_error()));
}

void print_failure(const std::string& message) {
  if (is_in_dashboard()) return print_result("", message, "");
  progress("perfrepro: " + message);
}

DashboardOutput::DashboardOutput(const std::string& program) {
  if (!is_in_dashboard()) return;
  share_printed_text();
  own_program_word = shell_line({program}) + ' ';
  const Descriptor held(memfd_create("progress", MFD_CLOEXEC));
  if (!held) return;
  real_standard_error = Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (real_standard_error) dup2(held.get(), STDERR_FILENO);
}

DashboardOutput::~DashboardOutput() {
  const std::string held = release_standard_error();
  if (!held.empty()) std::fputs(for_dashboard(held).c_str(), stderr);
}

bool try_to_write(const std::string& consequence, const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const std::runtime_error& error) {
    progress("perfrepro: " + consequence + ": " + error.what());
    return false;
  }
}

bool try_to_write_requested(const std::string& consequence, const std::function<void()>& write) {
  const bool written = try_to_write(consequence, write);
  if (!written) lost_requested_output = true;
  return written;
}

bool write_requested_json(const std::string& file, const Json& result) {
  return !file.empty() &&
         try_to_write_requested("--json was not written", [&] { write_result_file(file, result); });
}

int final_status(int status) {
  const bool looks_fine = status == 0 || status == kExitSkipped;
  return looks_fine && lost_requested_output ? kExitBadInput : status;
}

}  // namespace perfrepro
