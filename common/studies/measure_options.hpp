#pragma once

#include <memory>
#include <optional>

#include "measure/worker_process.hpp"
#include "support/clock.hpp"
#include "support/file_lock.hpp"
#include "workloads/program.hpp"

/// What bounds a measurement: its options, its time, and its share of the machine.
namespace perfrepro {

struct MeasureOptions {
  /// 0 for LibTorch's default.
  int threads = 0;
  /// How long one stage of one case may take before it counts as hung.
  double timeout_seconds = 300;
  /// Seconds of measuring for each workload. The default yields to the few rounds that a verdict
  /// cannot do without; one that the user gave does not.
  std::optional<double> budget_seconds;
  /// How many workers may be alive at once; see `most_workers`.
  int workers = 1;
  /// Every process begins with an empty compile cache, and not only the first.
  bool compiles_anew = false;
};

/// A worker that has been told its device and settings.
std::unique_ptr<WorkerProcess> start_worker(const Program& program, const Stack& stack,
                                            const MeasureOptions& options);

/// Workers start side by side, one a core, as far as the GPU has room for their contexts.
int most_workers(Device device, const std::optional<Gpu>& gpu);

/// Keeps two perfrepro commands on one machine from timing on the same device at once.
FileLock lock_device(Device device, const std::optional<Gpu>& gpu);

class Budget {
 public:
  explicit Budget(std::optional<double> seconds) : seconds_(seconds) {}

  /// Whether another round may start after `rounds`, when a verdict needs at least `needed`.
  [[nodiscard]] bool allows(std::size_t rounds, std::size_t needed) const;

 private:
  std::optional<double> seconds_;
  Stopwatch spent_;
};

}  // namespace perfrepro
