#pragma once

#include <optional>
#include <string>

#include "matrix/installation.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// A LibTorch on disk, or with no root the lack of one; see plan_without_torch.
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

/// The release of Python that torch is built for, such as "3.11"; empty if it has none. Looks in
/// torch's own folder, in a folder of wheels, and in a conda environment.
std::string python_of_torch(const fs::path& folder);

}  // namespace perfrepro
