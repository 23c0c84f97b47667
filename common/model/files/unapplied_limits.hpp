#pragma once

#include <string>
#include <vector>

#include "model/environment.hpp"
#include "model/threshold.hpp"

namespace perfrepro {

/// Stored limits that look as if they were meant for a workload, and that it is not held to.
struct UnappliedLimits {
  enum class Why {
    /// The file is named after no hardware, or nearly after this one.
    misnamed_file,
    /// The workload has limits only for other hardware.
    other_hardware,
    /// They are for another workload of this name.
    namesake,
    /// They are for a file that is gone and had these cases, so it may have been renamed or moved.
    workload_gone
  };

  Why why = Why::misnamed_file;
  /// The thresholds file.
  fs::path file;
  /// The workload that they were recorded for, if that is not this one.
  fs::path recorded_for = {};

  /// Whether the user most likely believes that they hold. A first run must not replace them.
  [[nodiscard]] bool were_meant() const {
    return why == Why::misnamed_file || why == Why::workload_gone;
  }
  bool operator==(const UnappliedLimits& other) const {
    return why == other.why && file == other.file && recorded_for == other.recorded_for;
  }
};

struct WorkloadIdentity {
  std::string name;
  /// Empty for a repro of the catalogue.
  std::string path;
  Strings cases;
};

/// "<hardware>.json". A result file may come from anywhere, and its hardware becomes a file name.
std::string hardware_file_name(const Environment& environment);
bool holds_in(const Threshold& threshold, const Environment& environment);

/// `stored` has the files of the thresholds folders.
std::vector<UnappliedLimits> find_unapplied_limits(const std::vector<Thresholds>& stored,
                                                   const Thresholds& baseline,
                                                   const WorkloadIdentity& workload,
                                                   const Environment& environment);

}  // namespace perfrepro
