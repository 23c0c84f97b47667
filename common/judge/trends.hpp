#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/change_points.hpp"
#include "model/result.hpp"

namespace perfrepro {

/// One case on one stack.
struct CaseHistory {
  std::string hardware;
  bool on_gpu = false;
  /// Oldest first. Each has the figure that is followed.
  std::vector<const Measurement*> runs = {};
};

struct Trend {
  std::vector<ChangePoint> moves;
  /// Against the stack before it on the same hardware, where the difference is clear.
  std::optional<Interval> step_from_previous;
};

/// One trend for each history of a case. They come by hardware, from the oldest stack to the
/// newest.
std::vector<Trend> find_trends(const std::vector<CaseHistory>& histories, Metric metric);

}  // namespace perfrepro
