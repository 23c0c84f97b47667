#include "judge/step_search.hpp"

#include <cmath>

namespace perfrepro {

double step_margin(double whole_ratio, double tolerance) {
  constexpr double kSmallestShare = 1.0 / 8;
  const double whole = std::log(whole_ratio);
  return std::min(whole / 2, std::max(std::log1p(tolerance), whole * kSmallestShare));
}

Level level_from(const Interval& ratio, double whole_ratio, double tolerance) {
  const double distance = std::abs(std::log(ratio.estimate));
  if ((ratio.low > 1 || ratio.high < 1) && distance > step_margin(whole_ratio, tolerance))
    return Level::other;
  const bool is_nearer = distance < std::log(whole_ratio) / 2;
  return is_nearer && ratio.high < whole_ratio ? Level::same : Level::unknown;
}

bool cancel_out(const Interval& rise, const Interval& fall, double tolerance) {
  const double width = std::hypot(std::log(rise.high / rise.low), std::log(fall.high / fall.low));
  // Intervals from few processes are many standard errors wide.
  return std::abs(std::log(rise.estimate * fall.estimate)) < std::log1p(tolerance) + width / 5;
}

StepSearch::StepSearch(std::vector<int> series, Order order)
    : series_(std::move(series)), order_(order), levels_(series_.size()) {
  levels_.front() = Level::other;
  levels_.back() = Level::same;
}

std::size_t StepSearch::before() const {
  return levels_.rend() - std::find(levels_.rbegin(), levels_.rend(), Level::other) - 1;
}

std::size_t StepSearch::after() const {
  std::size_t index = before();
  while (!is_same(index)) ++index;
  return index;
}

std::optional<std::size_t> StepSearch::next() const {
  constexpr int kMostUnknownInARow = 12;
  if (unknown_in_a_row_ >= kMostUnknownInARow) return std::nullopt;
  std::size_t low = before();
  const std::size_t high = after();
  for (std::size_t index = low; order_ == Order::undoing && index < high; ++index) {
    if (levels_[index]) low = index;
  }
  for (std::size_t index = high - 1; order_ != Order::halving && index > low; --index) {
    if (!levels_[index] && series_[index] != series_[high]) return index;
  }
  // Most slowdowns come with the first release of a series.
  for (std::size_t index = low + 1; order_ == Order::walking && index < high; ++index) {
    if (!levels_[index] && series_[index] != series_[index - 1]) return index;
  }
  return nearest_to_middle(low, high);
}

std::optional<std::size_t> StepSearch::next_spot_check() const {
  constexpr std::size_t kParts = 32;
  if (order_ != Order::halving) return std::nullopt;
  return middle_of_longest_run(after(), levels_.size() - 1, 1 + levels_.size() / kParts);
}

void StepSearch::note(std::size_t index, Level level) {
  levels_.at(index) = level;
  unknown_in_a_row_ = level == Level::unknown ? unknown_in_a_row_ + 1 : 0;
}

/// A broken point costs one probe. Where several follow each other, the search leaves that range.
std::optional<std::size_t> StepSearch::nearest_to_middle(std::size_t low, std::size_t high) const {
  const std::size_t middle = (low + high + 1) / 2;
  for (const std::size_t index : {middle, middle - 1, middle + 1}) {
    if (unknown_in_a_row_ < 2 && low < index && index < high && !levels_[index]) return index;
  }
  return middle_of_longest_run(low, high, 1);
}

std::optional<std::size_t> StepSearch::middle_of_longest_run(std::size_t low, std::size_t high,
                                                             std::size_t shortest) const {
  std::optional<std::size_t> middle;
  std::size_t run = 0;
  for (std::size_t index = low + 1; index < high; ++index) {
    run = levels_[index] ? 0 : run + 1;
    if (run < shortest) continue;
    shortest = run;
    middle = index - (run - 1) / 2;
  }
  return middle;
}

std::size_t halvings_of(std::size_t points_between) {
  return static_cast<std::size_t>(std::ceil(std::log2(points_between + 1)));
}

}  // namespace perfrepro
