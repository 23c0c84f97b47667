#pragma once

#include <map>

#include "model/environment.hpp"
#include "model/threshold.hpp"

namespace perfrepro {

constexpr const char* kLocalBaseline = "local baseline";

/// The thresholds folders of a run, and the local baselines that stand in for missing latencies.
class ThresholdStore {
 public:
  /// Reads and checks every file at once. An earlier folder wins, and is the one recorded into.
  explicit ThresholdStore(std::vector<fs::path> folders);

  /// The thresholds that hold in this environment.
  [[nodiscard]] Thresholds in_force(const Environment& environment) const;

  /// Throws BadInput if an entry names a workload that is not among these.
  void require_known_workloads(const Strings& workloads) const;
  /// Throws BadInput if an entry for this workload names a case that it does not have.
  void require_known_cases(const std::string& workload, const Strings& cases) const;

  [[nodiscard]] fs::path hardware_file(const Environment& environment) const;
  [[nodiscard]] fs::path portable_file() const { return folders_.front() / kPortableFile; }
  [[nodiscard]] fs::path baseline_file(const Environment& environment) const;

 private:
  std::vector<fs::path> folders_;
  Thresholds stored_;
};

}  // namespace perfrepro
