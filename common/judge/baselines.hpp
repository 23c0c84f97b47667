#pragma once

#include "model/result.hpp"

/// Which figures are fit to become a local baseline.
namespace perfrepro {

enum class BaselineDoubt {
  none,
  /// See Measurement::was_disturbed.
  disturbed,
  /// It is over another of its limits, or may be.
  over_a_limit,
  /// Its processes differ by two times or more.
  unsteady
};

BaselineDoubt doubt_as_baseline(const RunCase& judged, Metric metric);

/// Whether the figure is so far under the recorded one that the limit has become loose.
bool is_loose(const LimitResult& limit);

}  // namespace perfrepro
