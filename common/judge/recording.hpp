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
};

struct LimitChange {
  /// The new limit, with the figure that it was made from.
  LimitResult limit;
  std::string case_name;
  std::optional<double> old_limit = {};
  /// If not empty, why the case was not recorded.
  std::string left_out = {};

  [[nodiscard]] bool is_slowdown() const {
    return left_out.empty() && old_limit && limit.measured.estimate > *old_limit;
  }
};

/// Puts limits for the named cases of a result into `thresholds`, and says what changed.
std::vector<LimitChange> record_limits(Thresholds& thresholds, const RunResult& result,
                                       const Strings& cases, const RecordRequest& request);

}  // namespace perfrepro
