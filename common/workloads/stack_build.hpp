#pragma once

#include <string>
#include <vector>

#include "matrix/libtorch.hpp"
#include "support/process.hpp"
#include "workloads/declaration.hpp"

namespace perfrepro {

struct BuiltRepro {
  fs::path program;
  /// If not empty, the compiler's complaint.
  std::string failure;
};

/// Runs `cmake --build` on a configured folder. Whatever was built from a file that has changed is
/// built again, even if that file now has an older date.
Completed build_targets(const std::string& cmake, const fs::path& folder, const Strings& targets);

fs::path build_folder(const Installation& installation, const LibTorch& libtorch);

/// Builds these repros, and no others, with the CMake project in matrix/project. One that fails
/// does not stop the rest. The answers are in the order of `repros`. With enough of them,
/// counting those to come, a new build folder precompiles LibTorch's headers.
std::vector<BuiltRepro> build_repros(const Installation& installation, const LibTorch& libtorch,
                                     const std::vector<Declaration>& repros,
                                     std::size_t repros_to_come = 0);

/// The module that traces a Python workload. Building it throws CannotMeasure if it fails, which
/// is a MissingBuildTools if it could not be tried.
fs::path recorder_path(const Installation& installation, const LibTorch& libtorch);
void build_recorder(const Installation& installation, const LibTorch& libtorch);

}  // namespace perfrepro
