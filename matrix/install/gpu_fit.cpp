#include "matrix/install/gpu_fit.hpp"

#include <fmt/format.h>

namespace perfrepro {
namespace {

/// Kernels built for one card also run on later cards of the same major compute capability.
Version first_cuda_for(const Version& capability) {
  const int generation = capability.part(0);
  if (generation == 11) return Version("13.0");
  if (generation >= 10) return Version("12.8");
  if (generation == 9) return Version("11.8");
  if (generation == 8) return Version("11.0");
  return Version(generation == 7 ? "9.0" : "8.0");
}

Version oldest_capability_for(const Version& cuda) {
  if (cuda.part(0) >= 13) return Version("7.5");
  return Version(cuda.part(0) == 12 ? "5.0" : "3.5");
}

}  // namespace

std::optional<std::string> why_cuda_cannot_run(const Version& cuda, const std::optional<Gpu>& gpu) {
  if (!gpu) return "this machine has no GPU that CUDA can use";
  if (cuda.empty()) return std::nullopt;
  const std::string card =
      fmt::format("the {} (compute capability {})", gpu->name, gpu->compute_capability.text());
  const Version first = first_cuda_for(gpu->compute_capability);
  if (cuda < first && !cuda.covers(first)) {
    return fmt::format("{} is too new for CUDA {}: it needs {} or later", card, cuda.text(),
                       first.text());
  }
  if (gpu->compute_capability < oldest_capability_for(cuda)) {
    return fmt::format("{} is too old for CUDA {}", card, cuda.text());
  }
  // From CUDA 11 on, a driver runs every later minor release of its own major one.
  const std::size_t parts = cuda.part(0) >= 11 ? 1 : 2;
  if (gpu->driver_cuda.first_parts(parts) < cuda.first_parts(parts)) {
    return fmt::format("the driver is too old for CUDA {}: it runs up to {}", cuda.text(),
                       gpu->driver_cuda.text());
  }
  return std::nullopt;
}

}  // namespace perfrepro
