#pragma once

#include "matrix/install/requirements.hpp"
#include "matrix/stack.hpp"

namespace perfrepro {

/// An interpreter that imports a stack's torch.
struct PythonEnvironment {
  fs::path interpreter;
  /// The stack's own, or the same build in an environment that also has its companions.
  LibTorch libtorch;
};

/// Finds the stack's interpreter, or makes one for a stack of bare wheels. Packages that it lacks
/// go into a layer over it in the cache, so neither the stack nor the user's environment changes.
/// Throws CannotRunHere for a LibTorch with no Python, and CannotMeasure if an install fails.
PythonEnvironment provide_python(const Installation& installation, const Stack& stack,
                                 const Requirements& asked);

}  // namespace perfrepro
