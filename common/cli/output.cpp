#include "cli/output.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "model/verdict.hpp"
#include "report/ctest_output.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// The errno of the first write to standard output that failed.
int standard_output_error = 0;
bool lost_requested_output = false;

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

}  // namespace

void survive_closed_pipes() {
  // Unlike SIG_IGN, a handler is not inherited by the programs that this one starts.
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

void print(const std::string& text) {
  const std::string shown = is_in_dashboard() ? without_ctest_tags(text) : printable(text);
  if (!write_to_standard_output(shown) && standard_output_error != EPIPE)
    std::fputs(shown.c_str(), stderr);
}

void print_for_ctest(const std::string& tags) {
  if (is_in_dashboard()) write_to_standard_output(tags);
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

int final_status(int status) {
  const bool looks_fine = status == 0 || status == kExitSkipped;
  return looks_fine && lost_requested_output ? kExitBadInput : status;
}

}  // namespace perfrepro
