#pragma once

#include "matrix/install/package.hpp"
#include "support/process.hpp"

/// The packages installed under PERFREPRO_CACHE. A package counts as installed only once its
/// record has its final name, which is the last step, so a broken-off install is simply done again.
namespace perfrepro {

/// The prefix of a conda environment, or the folder that wheels were unpacked into.
fs::path package_prefix(const Package& package);

Packages installed_packages();

/// Downloads and unpacked files together, rounded up from real installs.
double mebibytes_to_install(const Package& package);
bool is_installed(const Package& package);

/// Those whose install was broken off or is still going on. They take up room, but cannot be used.
Packages unfinished_packages();

/// Which CUDA a conda build of torch may get: the one that it was built for, or also a later minor
/// release if that one cannot be solved for.
enum class CudaPin { required, preferred };

/// Does nothing if it is installed. Throws CannotMeasure with the installer's last words.
void install_package(const Package& package, CudaPin pin = CudaPin::required);

/// Makes an environment of a conda package and these others. If the package is installed already,
/// the new environment gets the same CUDA.
Completed install_with_conda(const Package& package, const fs::path& prefix, Strings others);

/// Holds what Python workloads added to an installed stack, or with none to the user's own stacks.
fs::path python_layers_folder(const std::optional<Package>& release);

/// Holds the compiled Python modules of every stack.
fs::path bytecode_folder();

/// Bytes on disk. Conda environments share files, so their sizes add up to more than they use.
std::uintmax_t package_size(const Package& package);

void remove_package(const Package& package);

/// Removes what broken-off installs left, and downloads that no environment uses any longer.
void remove_leftovers();

/// Throws CannotMeasure unless the disk of `folder` has room to install the package.
void require_disk_space(const Package& package, const fs::path& folder, std::uintmax_t free_bytes);

}  // namespace perfrepro
