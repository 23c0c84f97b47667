#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "matrix/stack.hpp"
#include "model/measurement.hpp"
#include "support/process.hpp"
#include "workloads/workload.hpp"

namespace perfrepro {

/// A workload made ready to run on one stack.
struct Program {
  Workload workload;
  /// Starts a worker; see model/protocol.hpp.
  Command command = {};
  fs::path executable = {};
  Strings cpu_cases = {};
  Strings gpu_cases = {};
  /// Set if it cannot run at all.
  std::optional<Fault> fault = {};
  /// The one that it must load.
  LibTorch libtorch = {};
  Strings notes = {};
  /// For a replay: the case that is the sum, and the part of each other case in it.
  std::string sum_case = {};
  std::map<std::string, Summand> summands = {};
  /// Holds files that its workers need, and for a Python file torch.compile's cache.
  std::shared_ptr<TemporaryFolder> scratch = {};
  fs::path compile_cache = {};

  /// Throws CannotRunHere or CannotMeasure if it has a fault.
  void require_ready() const;

  [[nodiscard]] Strings all_cases() const;

  /// An empty measurement for each case asked for, with a fault for those that cannot run on this
  /// device. Throws BadInput for a case that does not exist.
  [[nodiscard]] std::vector<Measurement> blank_measurements(Device device) const;
};

/// Builds the workloads against the stack and asks each for its cases. `for_any_device` builds also
/// those that the stack's device cannot run.
std::vector<Program> prepare_programs(const Installation& installation, const Stack& stack,
                                      const Workloads& workloads, bool for_any_device = false);

/// What stands in a result for a workload that never ran.
std::vector<Measurement> unmeasured(const Workload& workload, const Fault& fault);

}  // namespace perfrepro
