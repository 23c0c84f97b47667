#pragma once

#include "workloads/kinds.hpp"

namespace perfrepro {

/// How Python is started on a stack, for a Python file and for a command alike.
struct PythonLaunch {
  /// With the LibTorch that the interpreter imports.
  Stack stack;
  fs::path interpreter;
  /// The stack's variables, and those that activate its environment.
  StringMap variables;
  Strings notes;

  /// Where one of the user's files or folders is for this stack.
  [[nodiscard]] fs::path relocated(const fs::path& path) const;
  /// The same for a word of a command that the user started in `folder`, if the word names one.
  [[nodiscard]] std::string relocated_argument(const std::string& word,
                                               const fs::path& folder) const;
};

/// The work tree that holds the workload: the one of its file, or else the one that it is run in.
fs::path work_tree_of(const Declaration& declared);

/// Installs what the workload needs. Throws CannotRunHere or CannotMeasure.
PythonLaunch launch_python(const Preparation& preparation);

/// The workload's own file comes first, and then what a command's other words may name.
std::vector<fs::path> files_named_by(const Declaration& declared);

}  // namespace perfrepro
