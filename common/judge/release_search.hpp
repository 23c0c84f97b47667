#pragma once

#include <functional>

#include "model/bisection.hpp"

namespace perfrepro {

struct Boundary {
  std::string last_good;
  std::string first_bad;
  Strings untested;
  Strings not_ruled_out;
};

/// Finds the last step from good to slow among `releases`, which run from GOOD to BAD. It probes
/// each release at most once, and neither end.
///
/// Halving would not do: a slow midpoint may belong to a slowdown that was mended later, and ruling
/// that out takes a look at every later series anyway. So it walks back from BAD, a series a step.
Boundary find_last_slowdown(const Strings& releases,
                            const std::function<Standing(const std::string&)>& probe);

/// A release's standing from BAD's ratio over it, given BAD's ratio over GOOD. The two zones
/// overlap, so that a release halfway between is decided too.
Standing standing_from(const Interval& bad_over_release, double bad_over_good);

}  // namespace perfrepro
