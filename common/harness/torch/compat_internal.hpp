#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perfrepro/compat.hpp"

/// The harness's side of perfrepro/compat.hpp.
namespace perfrepro::compat {

/// A dense CPU tensor that autograd can use.
at::Tensor empty(at::IntArrayRef sizes, at::ScalarType type);

/// Changes the layout of 4-D and 5-D tensors, and leaves others alone.
at::Tensor channels_last(const at::Tensor& tensor);

/// One of LibTorch's global switches, under a stack's key and with a stack's values.
struct Switch {
  std::string key;
  std::function<std::string()> get;
  std::function<void(const std::string&)> set;
};

/// The switches that this release has.
const std::vector<Switch>& switches();

struct GpuMemory {
  double allocated = 0;
  double peak = 0;
};

/// Nothing if this build cannot reach the caching allocator.
std::optional<GpuMemory> gpu_memory(int gpu);
void reset_gpu_memory_peak(int gpu);

}  // namespace perfrepro::compat
