#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "support/shared_library.hpp"

namespace perfrepro {

struct GpuWork {
  double busy_ms = 0;
  /// Kernels, copies and fills.
  std::size_t launches = 0;
};

using Span = std::pair<std::uint64_t, std::uint64_t>;

/// The length covered by at least one span: kernels that overlap on two streams count once.
std::uint64_t covered_length(std::vector<Span> spans);

/// Reads the GPU's own timestamps of each kernel, copy and fill through CUPTI. Unlike a pair of
/// events it leaves out the time in which the GPU waits for the host.
///
/// Launches stay slower in a process that has used CUPTI, so take wall times first.
class GpuActivity {
 public:
  /// Throws CannotMeasure if CUPTI is missing or refuses.
  GpuActivity();

  /// The work finished since the last call. Synchronise first.
  GpuWork take();

 private:
  SharedLibrary cupti_;
};

}  // namespace perfrepro
