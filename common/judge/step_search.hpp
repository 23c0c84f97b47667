#pragma once

#include <optional>
#include <vector>

#include "model/result.hpp"

namespace perfrepro {

/// How a point of a search stands to the slow end.
enum class Level { same, other, unknown };

/// The logarithm of the smallest step that is looked for, given the ratio of the two ends.
double step_margin(double whole_ratio, double tolerance);

/// From the slow end's ratio over a point, and that over the good end. It asks only which end the
/// point is nearer to, unless the processes agree well enough to show a smaller step.
Level level_from(const Interval& ratio, double whole_ratio, double tolerance);

/// Whether a rise and a fall, each with its confidence interval, are of one size.
bool cancel_out(const Interval& rise, const Interval& fall, double tolerance);

/// Finds the last place in a row of points where the level changes. The first point differs from
/// the last, and neither is probed.
///
/// A point that is slow, but not as slow as the end, counts as another level: it may belong to a
/// slowdown that was fixed later.
class StepSearch {
 public:
  enum class Order {
    halving,
    /// Back from the slow end, a series at a time. This also finds a fixed slowdown of the same
    /// size as the last one.
    walking,
    /// Each point undoes one more change, so what breaks one is likely to break all before it.
    undoing
  };

  /// `series` has a number for each point, which is the same for the releases of one series.
  StepSearch(std::vector<int> series, Order order);

  /// Nothing once the step is as narrow as it can be made.
  [[nodiscard]] std::optional<std::size_t> next() const;
  /// The middle of the longest run after the step that was not measured, if it is long.
  [[nodiscard]] std::optional<std::size_t> next_spot_check() const;
  void note(std::size_t index, Level level);

  /// The two sides of the step.
  [[nodiscard]] std::size_t before() const;
  [[nodiscard]] std::size_t after() const;
  [[nodiscard]] bool is_same(std::size_t index) const { return levels_.at(index) == Level::same; }

 private:
  [[nodiscard]] std::optional<std::size_t> nearest_to_middle(std::size_t low,
                                                             std::size_t high) const;
  [[nodiscard]] std::optional<std::size_t> middle_of_longest_run(std::size_t low, std::size_t high,
                                                                 std::size_t shortest) const;

  std::vector<int> series_;
  Order order_;
  std::vector<std::optional<Level>> levels_;
  int unknown_in_a_row_ = 0;
};

/// The probes that halving takes, with this many points between the ends.
std::size_t halvings_of(std::size_t points_between);

}  // namespace perfrepro
