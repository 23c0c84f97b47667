#pragma once

#include <optional>
#include <string>
#include <vector>

#include "matrix/install/package.hpp"
#include "matrix/libtorch.hpp"

namespace perfrepro {

struct CudnnCopy {
  fs::path library;
  std::string version;
  /// The major release of CUDA that it was built for; 0 if it does not say.
  int cuda_major = 0;
};

/// The copies in the system's folders, on LD_LIBRARY_PATH and in perfrepro's cache.
std::vector<CudnnCopy> cudnn_copies_on_machine();

/// What can be installed for a major release of CUDA, wheels first.
Packages installable_cudnn(int cuda_major);

/// The library to preload so that this LibTorch runs the wanted cuDNN, or nothing if its own is
/// the one. A copy on the machine is used if there is one; otherwise it is installed.
std::optional<fs::path> provide_cudnn(const LibTorch& libtorch, const std::string& wanted);

}  // namespace perfrepro
