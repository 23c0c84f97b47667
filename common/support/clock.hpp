#pragma once

#include <chrono>
#include <string>

namespace perfrepro {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  [[nodiscard]] double milliseconds() const { return seconds() * 1e3; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The present moment in UTC, as 2026-01-31T23:59:59Z.
std::string utc_now();

}  // namespace perfrepro
