#pragma once

#include <functional>

#include "ops/reduce/recording.hpp"

/// Finds the smallest fragments that keep a slowdown. Many variants are timed briefly in each pair
/// of processes, as in hierarchical delta debugging, and the caller confirms the last one.
namespace perfrepro {

/// A fragment as it was timed on both sides. The times are 0 if it could not run.
struct Screened {
  Fragment fragment;
  double base_ms = 0;
  double candidate_ms = 0;

  [[nodiscard]] double lost_ms() const { return candidate_ms - base_ms; }
  [[nodiscard]] double ratio() const { return base_ms > 0 ? candidate_ms / base_ms : 0; }
};

/// Each figure is from the one of `rounds` that shows the least slowdown.
using Screen = std::function<std::vector<Screened>(const std::vector<Fragment>&, int rounds)>;

struct SearchGoal {
  Screen screen;
  /// In one call of the workload's case.
  double lost_ms = 0;
  /// A fraction.
  double tolerance = 0;
};

/// The calls of one function that have slowed.
struct SlowCalls {
  /// The one that loses the most.
  Screened worst;
  /// Of the workload's lost time.
  double share = 0;
};

/// Together, repros must stand for this much of the lost time.
constexpr double kLeastShareReduced = 0.5;

double share_of_all(const std::vector<SlowCalls>& causes);

/// The largest share first.
std::vector<SlowCalls> slow_ops(const Recording& recording, const SearchGoal& goal);
std::vector<SlowCalls> slow_library_calls(const Recording& recording, const SearchGoal& goal);

/// Drops calls, the backward pass, autocast and settings while most of the lost time stays, and
/// while all the causes, which make `found_share` of it, would still be enough for a repro.
Screened simplified(Screened slow, const SearchGoal& goal, double found_share);
/// Shortens axes while most of the ratio stays.
Screened shrunk(Screened slow, const SearchGoal& goal);

}  // namespace perfrepro
