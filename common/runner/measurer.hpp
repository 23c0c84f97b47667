#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "runner/program.hpp"
#include "runner/worker_process.hpp"
#include "support/clock.hpp"
#include "support/file_lock.hpp"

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

/// Measures one workload on one stack, a fresh process a round. It judges nothing.
class Measurer {
 public:
  Measurer(const Program& program, const Stack& stack, const MeasureOptions& options,
           std::vector<Measurement> blank);

  /// Adds a case that was not asked for, if the workload has it on this device.
  void add_case(const std::string& name);

  void compile_anew() { options_.compiles_anew = true; }

  /// Starts workers for later rounds, if none is waiting.
  void start_ahead(int count);
  /// Returns once every started worker sits idle, so that none loads while another measures.
  void wait_until_idle();

  /// Measures these cases once more, and checks those not yet checked. A case that fails gets its
  /// fault, and the rest go on in a new process. `details` adds the figures that cost extra calls.
  void measure_round(const Strings& cases, bool details);

  [[nodiscard]] const std::vector<Measurement>& measurements() const { return measurements_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] const Strings& notes() const { return notes_; }

 private:
  void run_job(WorkerProcess& worker, const Strings& cases, bool details);
  void take_in(const JsonNode& event);
  void take_sample(Measurement& measurement, const JsonNode& event);
  void fault_all(const Fault& fault);
  [[nodiscard]] bool has_sample_of_round(const Measurement& measurement) const;
  Measurement& measurement_of(const std::string& name);

  const Program& program_;
  Stack stack_;
  MeasureOptions options_;
  std::deque<std::unique_ptr<WorkerProcess>> starting_;
  std::deque<std::unique_ptr<WorkerProcess>> idle_;
  int round_ = 0;
  std::vector<Measurement> measurements_;
  Environment environment_;
  Strings notes_;
};

}  // namespace perfrepro
