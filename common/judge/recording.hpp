#pragma once

#include "model/result.hpp"
#include "model/threshold.hpp"

namespace perfrepro {

struct RecordRequest {
  Metric metric = Metric::wall;
  /// A fraction. By default it follows the device and the kind of limit.
  std::optional<double> margin = {};
  /// Makes a ratio to this case, in place of a latency.
  std::string relative_to = {};
  /// Marks a known slowdown, which counts as fixed under this figure.
  std::optional<double> fixed_below = {};
  /// Stores the limit for this stack alone, beside the usual one.
  bool as_exception = false;
  std::string reason = {};
  /// For the local baseline, which may hold paths.
  bool is_local = false;
  /// The thresholds folder, as a canonical path. A workload's path is stored relative to it.
  fs::path folder = {};
  /// Makes a multiple of the roofline, in place of a latency.
  bool is_roofline = false;
};

/// Why a case was not recorded.
enum class Omission {
  fault,
  unchecked,
  too_few_processes,
  launch_bound,
  no_limit_to_except,
  other_case_unmeasured,
  no_work,
  no_peaks,
  precision_missing
};

struct LimitChange {
  /// The new limit, with the figure that it was made from.
  LimitResult limit;
  std::string case_name;
  std::optional<double> old_limit = {};
  std::optional<Omission> omission = {};
  /// What an omission rests on.
  std::optional<Fault> fault = {};
  std::size_t processes = 0;
  /// The figures are multiples of the roofline, and the limit is from this many machines.
  bool is_roofline = false;
  std::size_t machines = 0;

  [[nodiscard]] bool is_recorded() const { return !omission; }
  [[nodiscard]] bool is_slowdown() const {
    return is_recorded() && old_limit && limit.measured.estimate > *old_limit;
  }
};

/// Puts limits for the named cases of a result into `thresholds`, and says what changed.
/// `thresholds` must hold none of another workload with the same name.
std::vector<LimitChange> record_limits(Thresholds& thresholds, const RunResult& result,
                                       const Strings& cases, const RecordRequest& request);

}  // namespace perfrepro
