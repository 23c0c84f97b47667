#pragma once

#include <optional>
#include <string>

#include "support/version.hpp"

namespace perfrepro {

struct Gpu {
  std::string name;
  std::string bus_id;
  Version compute_capability;
  /// The newest CUDA that the driver runs.
  Version driver_cuda;
  double memory_mib = 0;
  /// In this compute mode only one process at a time may hold a context.
  bool exclusive = false;
};

/// Asks the CUDA driver, so that CUDA_VISIBLE_DEVICES and its numbering apply.
std::optional<Gpu> find_gpu(int index);

/// In bytes.
struct MemoryUse {
  double used = 0;
  double free = 0;
};

/// Of the GPU whose context is current, by all processes. None is free if it cannot be told.
MemoryUse gpu_memory_bytes();

/// "13.0" for 13000.
std::string cuda_version_text(int number);

/// "9.14.0" for 91400, and "8.9.7" for 8907.
std::string cudnn_version_text(std::size_t number);

/// The context that PyTorch uses on a GPU, made current on this thread.
class GpuContext {
 public:
  explicit GpuContext(int index);

  /// Waits for all work on all streams.
  void synchronize() const;

 private:
  int (*synchronize_)() = nullptr;
};

}  // namespace perfrepro
