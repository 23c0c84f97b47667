#pragma once

#include <map>
#include <vector>

#include <algorithm>
#include "model/metric.hpp"

namespace perfrepro {

constexpr double kDefaultBudgetSeconds = 120;

/// How little a new process may share with earlier ones. A repro's processes never share anything.
enum class Isolation {
  /// It may be forked from a parent that has done the imports, and use that one's compile cache.
  shared,
  /// It has a parent and a compile cache of its own.
  independent,
  /// Nothing is imported ahead for it either, so that its first call pays what a user's would.
  cold
};

/// What one more process of each subject is to measure.
struct Round {
  Strings cases;
  /// Those that also get the figures that cost extra calls.
  Strings detailed = {};
  /// The figures that decide. The others are sampled briefly.
  std::vector<Metric> deciding = {Metric::wall};
  /// The fewest calls to time, for the cases that need more than usual.
  std::map<std::string, int> calls = {};
  /// Sampling goes on this many times as long as usual. Under 1, the warm-up is shortened too.
  double stretch = 1;
  Isolation isolation = Isolation::shared;
  /// How many rounds are likely from here on, counting this one. Their workers may start together.
  int rounds_expected = 1;
  /// Every case is far from its base, and only awaits the processes that confirm it.
  bool has_large_changes = false;
  /// Two sides set each case up and make its first call at the same time, which is then no figure.
  bool sets_up_together = false;

  [[nodiscard]] std::size_t most_calls() const {
    int most = 0;
    for (const auto& [name, count] : calls) most = std::max(most, count);
    return static_cast<std::size_t>(most);
  }
};

}  // namespace perfrepro
