#pragma once

#include <vector>

#include "support/statistics.hpp"

/// Optimal partitioning with PELT's pruning (Killick, Fearnhead and Eckley, J. Am. Stat. Assoc.
/// 107, 2012), on the logarithms of the runs' medians. A segment is level or sloped. Hampel's
/// filter first removes single disturbed runs. See docs/verdicts.md.
namespace perfrepro {

struct ChangePoint {
  enum class Kind { step, drift };

  Kind kind = Kind::step;
  /// Indexes of runs. A drift is bad once it has reached the smallest size, and goes on until
  /// `end`.
  std::size_t last_good = 0;
  std::size_t first_bad = 0;
  std::size_t end = 0;
  /// After over before.
  double ratio = 1;
};

/// A level counts once it has held for this many runs.
constexpr std::size_t kFewestRunsOfLevel = 3;
/// A change needs a level on each side of it.
constexpr std::size_t kFewestRunsOfHistory = 2 * kFewestRunsOfLevel;

/// In order. Each run is the values of its processes, and has some. `smallest` is a fraction.
std::vector<ChangePoint> find_change_points(const std::vector<Numbers>& runs, double smallest);

}  // namespace perfrepro
