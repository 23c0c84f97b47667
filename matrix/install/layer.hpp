#pragma once

#include <functional>

#include "matrix/install/requirements.hpp"
#include "matrix/probe.hpp"
#include "matrix/stack.hpp"
#include "support/process.hpp"

/// A layer is a virtual environment in the cache that also sees the packages of the one below it.
namespace perfrepro {

/// Where a layer's packages were asked for, which decides what becomes of a pin that is not
/// available.
enum class PinSource {
  /// In the user's environment for another Python: it is replaced, or is left out.
  inherited,
  /// In the file that is the stack: it is an error, unless torch needs another version.
  environment_file,
  /// With `--with`, which is left to uv, or with `-r`, whose pins may be replaced.
  with_option,
  /// With `pkg.`: it is an error.
  stack_key
};

struct Layer {
  fs::path interpreter;
  /// What was replaced, and what else had to move.
  Strings notes;
};

/// Makes the layer unless the cache has one for the same lines, the same content of the local files
/// that they name, and the same packages below. Throws CannotMeasure with the line at fault.
Layer provide_layer(const fs::path& below, const Stack& stack, const Requirements& packages,
                    PinSource source);

/// An empty layer on the interpreter `base` that sees the packages in `sites`. Nothing changes
/// those.
void make_environment_over(const fs::path& folder, const fs::path& base, const Strings& sites);

/// Makes an environment once. One that was broken off lacks its mark, and is made again.
void make_once(const fs::path& folder, const std::string& what, const std::function<void()>& make);

fs::path site_of(const fs::path& environment);

/// Installs these lines and nothing else. Throws CannotMeasure, which names them as `what`.
void install_exactly(const fs::path& environment, const Strings& lines, const std::string& what,
                     const Strings& indexes);

/// For the name of a folder in the cache.
std::string digest_of(const Strings& parts);

/// Throws CannotMeasure.
Interpreter require_interpreter(const fs::path& program);

}  // namespace perfrepro
