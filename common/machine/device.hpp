#pragma once

#include <string>

namespace perfrepro {

struct Device {
  /// The CUDA index, or -1 for the CPU.
  int gpu = -1;

  /// Reads "cpu", "cuda" or "cuda:N".
  static Device parse(const std::string& text);

  [[nodiscard]] bool is_gpu() const { return gpu >= 0; }
  [[nodiscard]] std::string kind() const { return is_gpu() ? "cuda" : "cpu"; }
  [[nodiscard]] std::string text() const {
    return gpu > 0 ? "cuda:" + std::to_string(gpu) : kind();
  }
};

}  // namespace perfrepro
