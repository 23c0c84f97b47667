#pragma once

#include "matrix/install/requirements.hpp"
#include "matrix/stack.hpp"

namespace perfrepro {

/// An interpreter that imports a stack's torch, if the stack has one.
struct PythonEnvironment {
  fs::path interpreter;
  /// The stack's own, or the same build in an environment that also has its companions.
  LibTorch libtorch;
  /// The folders of its console scripts, for PATH.
  Strings program_folders = {};
  /// The exact version that each `pkg.NAME` came to, by NAME.
  StringMap pinned = {};
  /// What was asked for and was replaced, and what else had to move.
  Strings notes = {};
};

/// A Python such as "3.11" from PATH, or else from conda-forge. Throws CannotMeasure.
fs::path interpreter_of_release(const std::string& release);

/// Finds the stack's interpreter, or makes one for a stack of bare wheels. Packages go into
/// layers over it in the cache, so neither the stack nor the user's environment changes: first
/// those of the stack's file, then those `asked` for, and last those of its `pkg.` keys. Each layer
/// is made once, so stacks that differ in `pkg.` keys alone share all the others. Throws
/// CannotRunHere for a LibTorch with no Python, and CannotMeasure if an install fails.
PythonEnvironment provide_python(const Stack& stack, const Requirements& asked);

}  // namespace perfrepro
