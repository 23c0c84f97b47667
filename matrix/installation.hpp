#pragma once

#include <string>

#include "support/files.hpp"

namespace perfrepro {

/// Where this perfrepro's own files are, and the CMake build tree that it works for, if any.
struct Installation {
  /// Holds cmake/, common/harness/, matrix/, repros/ and thresholds/: a checkout, or
  /// share/perfrepro.
  fs::path resources;
  fs::path driver_library;
  bool is_checkout = false;
  /// The shipped repros' declarations, with paths relative to `resources`. Empty in a build tree.
  fs::path shipped_declarations;
  /// Where pip installed it, such as a virtual environment. Empty unless it came as a wheel.
  fs::path python_prefix;

  std::string cmake = "cmake";
  /// Empty for CMake's own choice.
  std::string compiler;
  /// What `current` means. If empty it is looked for when needed.
  fs::path libtorch;
  /// Holds one build folder for each LibTorch.
  fs::path builds;
  /// The repros that the project declared with perfrepro_add_repro.
  fs::path declarations;
  fs::path thresholds;
  fs::path matrix;
  /// Workloads write to the real files, with no private view.
  bool keeps_writes = false;

  /// Reads the description beside the running program. `project` is a build tree, or empty.
  static Installation find(const fs::path& project);
};

/// Installation::resources, for code that needs only the files that come with perfrepro.
fs::path resources_folder();

/// Puts the programs of the Python environment that pip installed perfrepro into on this process's
/// PATH, so that it need not be activated. They come first if it is a virtual or conda environment
/// that has torch, which thereby becomes `current`. Otherwise, as under pipx, they come last.
void use_own_environment(const Installation& installation);

}  // namespace perfrepro
