#pragma once

#include <functional>

#include "matrix/axes/release_axis.hpp"
#include "model/bisection.hpp"
#include "studies/compare.hpp"

namespace perfrepro {

/// What a search needs of the world outside it.
struct BisectTools {
  /// Compares two releases of the axis on these cases, or on all if none is named. May throw
  /// CannotMeasure or CannotRunHere. `is_settled` may be empty. The comparison has its reasons.
  std::function<Comparison(const std::string& base, const std::string& candidate,
                           const Strings& cases,
                           const std::function<bool(const ComparedCase&)>& is_settled)>
      compare;
  /// Called after each step, with all that is known so far.
  std::function<void(const Bisection&)> on_progress;
  std::function<void(const BisectPoint&)> on_point;
};

/// Carries `bisection` on from whatever an interrupted search left in it.
/// After an exception it still holds what was measured.
void continue_bisection(Bisection& bisection, const ReleaseAxis& axis, const BisectTools& tools);

}  // namespace perfrepro
