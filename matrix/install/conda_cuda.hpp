#pragma once

#include <string>

#include "support/files.hpp"

/// A conda-forge build for one CUDA accepts every later minor release of it, and the solver takes
/// the newest. These hold an environment to one release, and tell which it got.
namespace perfrepro {

/// The requirement that holds an environment to a CUDA release, such as "11.2".
std::string conda_cuda_pin(const std::string& cuda);

/// The major and minor release of the CUDA in a conda environment; empty if it has none.
std::string conda_cuda_in(const fs::path& prefix);

}  // namespace perfrepro
