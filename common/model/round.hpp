#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "model/metric.hpp"

namespace perfrepro {

constexpr double kDefaultBudgetSeconds = 300;
constexpr double kDefaultWatchSeconds = 30;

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
  double sample_time_factor = 1;
  /// How many rounds are likely from here on, counting this one. Their workers may start together.
  int rounds_expected = 1;
  /// Of the budget, if there is one.
  double seconds_left = 0;
  /// Two sides set each case up and make its first call at the same time, which is then no figure.
  bool sets_up_together = false;

  [[nodiscard]] std::size_t most_calls() const {
    int most = 0;
    for (const auto& [name, count] : calls) most = std::max(most, count);
    return static_cast<std::size_t>(most);
  }
};

}  // namespace perfrepro
