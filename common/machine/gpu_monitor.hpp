#pragma once

#include <string>

#include "machine/gpu.hpp"
#include "support/shared_library.hpp"

namespace perfrepro {

constexpr const char* kGpuWasShared = "another process had the GPU open";

/// What NVML knows of a GPU. Where NVML is missing, it knows nothing.
class GpuMonitor {
 public:
  explicit GpuMonitor(const Gpu& gpu);

  [[nodiscard]] std::string driver_version() const;

  /// Signs that timings taken just now are off. `own_processes` of ours have the GPU open.
  [[nodiscard]] Strings disturbances(unsigned own_processes) const;

 private:
  SharedLibrary nvml_;
  void* device_ = nullptr;
};

}  // namespace perfrepro
