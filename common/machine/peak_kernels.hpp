#pragma once

#include <string>
#include <vector>

#include "support/version.hpp"

namespace perfrepro {

/// A kernel that does nothing but arithmetic, as PTX for the driver to compile. Its entry is
/// `spin(loops, output)`, for blocks of kPeakBlockThreads.
struct PeakKernel {
  std::string precision;
  /// Of one thread in one loop.
  double flops = 0;
  std::string ptx;
};

constexpr unsigned kPeakBlockThreads = 256;

/// One for each precision that such a card has instructions for, float32 first.
std::vector<PeakKernel> peak_kernels(const Version& compute_capability);

}  // namespace perfrepro
