#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "support/clock.hpp"
#include "support/program_output.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// How much is printed: `--verbose` asks for all.
enum class Detail { brief, full };

/// The log level of this process. In brief, a log gets one status line a minute.
inline Detail log_level = Detail::full;

/// How often long work is reported, where there is no status line.
constexpr double kSecondsBetweenNews = 15;

/// Whether standard error is a terminal, on which a line can be written over.
inline bool has_status_line() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string(terminal) != "dumb";
}

inline void clear_status() {
  if (has_status_line()) std::fputs("\r\033[K", stderr);
}

/// Says what is going on. It goes to standard error; results go to standard output.
inline void progress(const std::string& line) {
  clear_status();
  std::fputs((as_printed(line) + '\n').c_str(), stderr);
}

/// Progress that is of no interest afterwards. On a terminal it lasts until the next such line or
/// `clear_status`.
inline void show_status(const std::string& line) {
  static std::optional<Stopwatch> since_logged;
  if (has_status_line()) {
    clear_status();
    std::fputs(("\033[?7l" + as_printed(line) + "\033[?7h").c_str(), stderr);  // without wrapping
  } else if (!since_logged || log_level == Detail::full || since_logged->seconds() >= 60) {
    since_logged.emplace();
    progress(line);
  }
}

}  // namespace perfrepro
