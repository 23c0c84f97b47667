#pragma once

#include "machine/peaks.hpp"

namespace perfrepro {

/// What one call of a case has to do, on any machine.
struct Work {
  /// Of its matrix products and convolutions. Other arithmetic hides behind the memory traffic.
  ByPrecision flops;
  /// Read and written.
  double bytes = 0;
  /// Those of them that go into tensors so large that each gets new memory from the system.
  double new_bytes = 0;
  double ops = 0;
  /// The most CPU threads that it is expected to gain from; 0 for the usual number.
  int threads = 0;
};

/// An allocation of this size or more is never served from memory that glibc has kept.
constexpr double kNewMemoryFrom = 32 << 20;

}  // namespace perfrepro
