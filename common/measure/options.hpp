#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "machine/device.hpp"
#include "machine/gpu.hpp"
#include "machine/peaks.hpp"
#include "measure/schedule.hpp"
#include "model/environment.hpp"

namespace perfrepro {

struct MeasuredPeaks {
  Peaks peaks;
  bool was_disturbed = false;
};

/// What the loop needs of the machine. A test brings its own, with a clock that its fake calls
/// move.
struct Testbed {
  /// Lasts until it is destroyed.
  using Lease = std::shared_ptr<void>;

  /// In seconds.
  std::function<double()> now;
  /// Keeps other commands from timing on the device.
  std::function<Lease()> take_device;
  /// Keeps them from building and installing.
  std::function<Lease()> take_quiet;
  /// How many workers may be alive at once, memory permitting.
  int most_workers = 2;
  /// For the order of the sides.
  unsigned seed = 0;
  /// Of the device, with the threads that a worker has loaded. Throws CannotMeasure.
  std::function<MeasuredPeaks(const Environment&)> measure_peaks = {};
};

/// This machine. `workers` is the user's cap, or 0.
Testbed real_testbed(Device device, const std::optional<Gpu>& gpu, int workers);

struct MeasureOptions {
  Testbed testbed;
  Effort effort = {};
  /// 0 for LibTorch's default.
  int threads = 0;
  /// How long one stage of one case may take before it counts as hung.
  double timeout_seconds = 300;
};

}  // namespace perfrepro
