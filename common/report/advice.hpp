#pragma once

#include <string>

#include "model/bisection.hpp"
#include "report/document.hpp"

namespace perfrepro {

/// How the user would type a command: the program, and the options that found this result's files.
struct Invocation {
  std::string program = "perfrepro";
  Strings options;
  /// For `record` alone.
  Strings thresholds_options;
  Detail detail = Detail::full;

  [[nodiscard]] std::string line(Strings arguments) const;
};

/// What has changed since the limits were recorded, and the commands to try next. Empty if no case
/// regressed or is wrong. `saved` is the result's file.
std::string advise(const RunResult& result, const Invocation& invocation, const std::string& saved);

/// The command that looks into a comparison's slowdown, or nothing if there is none.
std::string advise(const Comparison& comparison, const Invocation& invocation);

/// The same for the final pair of a search.
std::string advise(const Bisection& bisection, const Invocation& invocation);

}  // namespace perfrepro
