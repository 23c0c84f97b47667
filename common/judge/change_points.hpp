#pragma once

#include <vector>

#include "model/result.hpp"

namespace perfrepro {

struct ChangePoint {
  /// The first run at the new level.
  std::size_t index = 0;
  /// After over before.
  Interval ratio;
};

/// The steps in a history that pass the same test as a comparison does, in order. Each run is the
/// values of its processes, none of them empty.
std::vector<ChangePoint> find_change_points(const std::vector<Numbers>& runs, double tolerance);

}  // namespace perfrepro
