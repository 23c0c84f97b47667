#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/environment.hpp"
#include "model/files/unapplied_limits.hpp"
#include "model/result.hpp"
#include "model/threshold.hpp"

namespace perfrepro {

constexpr const char* kLocalBaseline = "local baseline";

/// The thresholds folders of a run, and the local baselines that stand in for missing latencies.
class ThresholdStore {
 public:
  /// Reads and checks every file at once. An earlier folder wins, and is the one recorded into.
  explicit ThresholdStore(std::vector<fs::path> folders);

  /// The thresholds that hold for one workload. `path` is empty for a repro of the catalogue.
  [[nodiscard]] Thresholds in_force(const std::string& name, const std::string& path,
                                    const Environment& environment) const;

  [[nodiscard]] std::vector<UnappliedLimits> unapplied(const WorkloadIdentity& workload,
                                                       const Environment& environment) const;

  /// Throws BadInput if an entry names a workload that is not among these.
  void require_known_workloads(const Strings& workloads) const;
  /// Throws BadInput if an entry for this workload names a case that it does not have.
  void require_known_cases(const std::string& workload, const Strings& cases,
                           const std::string& path = {}) const;

  [[nodiscard]] fs::path hardware_file(const Environment& environment) const;
  [[nodiscard]] fs::path portable_file() const { return folders_.front() / kPortableFile; }
  [[nodiscard]] fs::path baseline_file(const Environment& environment) const;

 private:
  [[nodiscard]] Thresholds baseline(const Environment& environment) const;

  std::vector<fs::path> folders_;
  /// By file.
  std::vector<Thresholds> stored_;
};

/// Lets `change` edit the thresholds that a file has for the result's workloads, and writes the
/// file if it returns true. No other process changes the file meanwhile. `change` may be called
/// twice.
void update_thresholds(const fs::path& file, const RunResult& result,
                       const std::function<bool(Thresholds&)>& change);

}  // namespace perfrepro
