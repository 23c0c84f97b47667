#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// What matrix/probe.py says about a Python interpreter.
struct Interpreter {
  /// The major and minor release, such as "3.11".
  std::string version;
  /// The folders of installed packages, in the order of `sys.path`.
  Strings sites;
  /// The folder of the torch package that it would import; empty if it has none.
  fs::path torch;
  bool has_pip = false;
  bool has_venv = false;
  /// TensorFlow or JAX.
  bool has_other_framework = false;
  /// NVIDIA's libraries or a plugin of JAX, which those need for a GPU.
  bool has_cuda_packages = false;
  /// "3.11.7".
  std::string full_version = {};
  /// The real path of its environment.
  std::string prefix = {};
};

/// Takes a path, or a name on PATH. Returns nothing unless it runs and is Python 3.6 or later.
std::optional<Interpreter> probe_interpreter(const fs::path& program);

/// Such as python, python3 or python3.11.
bool is_named_python(const fs::path& program);

}  // namespace perfrepro
