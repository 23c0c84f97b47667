#pragma once

#include <optional>
#include <string>

namespace perfrepro {

struct FigureUnit {
  bool is_rate = false;
  /// Gives milliseconds, or things a second.
  double factor = 1;
};

/// Of the text that follows a number: " usec per loop", "it/s", "s/it", " requests per second".
std::optional<FigureUnit> unit_after(const std::string& text);

/// Of the label that a number follows, or of its key: "Requests/sec:", "TTFT (ms):", "p99_ms".
std::optional<FigureUnit> unit_before(const std::string& text);

}  // namespace perfrepro
