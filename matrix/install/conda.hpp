#pragma once

#include "support/files.hpp"
#include "support/process.hpp"

/// micromamba, with conda-forge alone, and set up to write nothing outside perfrepro's cache.
namespace perfrepro {

bool has_micromamba();

/// These two throw CannotMeasure if micromamba is not installed. The solver takes `cuda` for the
/// driver's, since a login node may have none to show it.
Completed conda_search(const std::string& name);
Completed conda_create(const fs::path& prefix, Strings specs, const std::string& cuda = "");

/// Environments hold hard links or copies, so none of them needs the downloads.
void clean_conda_cache();

/// Holds an environment to a CUDA release, such as "11.2". The solver would take the newest that a
/// build accepts.
std::string conda_cuda_pin(const std::string& cuda);

/// The major and minor release of the CUDA in a conda environment; empty if it has none.
std::string conda_cuda_in(const fs::path& prefix);

}  // namespace perfrepro
