#pragma once

#include <map>
#include <string>

/// The most that a device can do. It is measured with our own loops and no LibTorch, so a slow
/// stack cannot lower it.
namespace perfrepro {

/// By precision: "float64", "float32", "tf32", "float16" or "bfloat16".
using ByPrecision = std::map<std::string, double>;

struct Peaks {
  /// A precision that the device has no instructions for is left out.
  ByPrecision flops_per_second;
  /// Those read and those written, in a copy.
  double bytes_per_second = 0;
  /// Writing memory that the system has yet to map. It is 0 on a GPU, whose allocator keeps memory.
  double new_bytes_per_second = 0;
  /// What starting one op costs the host.
  double launch_ms = 0;
  /// What waiting for a GPU adds to a call.
  double synchronize_ms = 0;
  /// The threads that they were measured with; 0 for a GPU.
  int threads = 0;
};

/// These take under a second, and throw CannotMeasure.
Peaks measure_cpu_peaks(int threads);
Peaks measure_gpu_peaks(int index);

}  // namespace perfrepro
