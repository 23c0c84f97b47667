#pragma once

#include <optional>

#include "machine/background.hpp"
#include "machine/device.hpp"
#include "machine/gpu.hpp"

namespace perfrepro {

/// How many processes the kernel has killed for lack of memory since it started.
long out_of_memory_kills();

/// The rise of resident memory from construction to its highest point since.
class ResidentPeak {
 public:
  ResidentPeak();
  /// Nothing if the kernel cannot reset its high-water mark.
  [[nodiscard]] std::optional<double> mebibytes() const;

 private:
  std::optional<double> start_kib_;
};

/// The resident memory of this process and of its descendants that no file backs.
double private_memory_mebibytes();

/// The memory of these processes that no file backs, with each page shared out among its users.
double proportional_mebibytes(const std::vector<pid_t>& processes);

/// What a process takes, and what it leaves for others.
struct Footprint {
  MemoryUse host;
  /// All zero on a CPU.
  MemoryUse gpu;
};

class FootprintMeter {
 public:
  /// On a GPU, the context must be current.
  explicit FootprintMeter(Device device);
  [[nodiscard]] Footprint read() const;

 private:
  std::optional<double> gpu_free_at_start_;
};

/// Whether a second process like this one, at its peak so far, would fit beside it with ease.
bool leaves_room_for_another(Device device);

}  // namespace perfrepro
