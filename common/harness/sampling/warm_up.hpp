#pragma once

#include <cstddef>

#include "support/statistics.hpp"

namespace perfrepro {

/// Tells slow calls that belong to the warm-up, such as a recompile, from stalls that come back.
struct WarmUpFinding {
  /// How many of the calls, from the first on, are still warm-up.
  std::size_t calls = 0;
  /// If the slow calls may be either: how many calls in all will tell. Otherwise 0.
  std::size_t calls_to_tell = 0;
};

/// `earlier` is the number of calls that came before these. Slow calls are warm-up once they have
/// stayed away for twice as many calls as it took them to appear.
WarmUpFinding find_warm_up(const Numbers& call_ms, std::size_t earlier);

}  // namespace perfrepro
