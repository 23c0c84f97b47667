#pragma once

#include <optional>
#include <string>

#include "matrix/installation.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// A LibTorch on disk, or with no root the lack of one; see without_torch.hpp.
struct LibTorch {
  /// Holds lib/ and include/.
  fs::path root;
  /// The release alone: 2.9.0 also for a nightly of it, which has its features.
  std::string version;
  bool has_cuda = false;
  /// Empty if it has none, or does not say which.
  std::string cuda;

  [[nodiscard]] bool is_absent() const { return root.empty(); }
};

/// Looks in a LibTorch folder, a Python environment or an interpreter.
std::optional<LibTorch> locate_libtorch(const fs::path& place);

/// The project's LibTorch; else the one of Torch_DIR, CMAKE_PREFIX_PATH or the active Python.
std::optional<LibTorch> locate_current_libtorch(const Installation& installation);

/// Runs cmake/scripts/<script>.cmake. Throws BadInput with CMake's message if it fails.
void run_cmake_script(const Installation& installation, const std::string& script,
                      const StringMap& variables);

}  // namespace perfrepro
