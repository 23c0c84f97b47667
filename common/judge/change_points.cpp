#include "judge/change_points.hpp"

#include <array>
#include <cmath>

#include "judge/sequential_test.hpp"

namespace perfrepro {
namespace {

class Segmenter {
 public:
  Segmenter(const std::vector<Numbers>& runs, double tolerance)
      : runs_(runs), tolerance_(tolerance) {
    for (const auto& run : runs) levels_.push_back(median(run));
  }

  void split(std::size_t begin, std::size_t end, std::vector<ChangePoint>& found) const {
    if (end - begin < 2) return;
    // Beside a short bump the best fit of two levels is vague, so it is fitted again nearby.
    constexpr std::size_t kNearby = 5;
    const std::size_t rough = likeliest_step(begin, end);
    const std::size_t index =
        likeliest_step(rough - std::min(kNearby, rough - begin), std::min(end, rough + kNearby));
    const auto ratio = confirmed_step(begin, index, end);
    if (!ratio) return;
    split(begin, index, found);
    found.push_back({index, *ratio});
    split(index, end, found);
  }

 private:
  /// Where two levels fit best. A median of three first removes single disturbed runs.
  [[nodiscard]] std::size_t likeliest_step(std::size_t begin, std::size_t end) const {
    Numbers sums = {0};
    for (std::size_t at = begin; at < end; ++at) {
      const bool is_inner = at > begin && at + 1 < end;
      sums.push_back(sums.back() +
                     std::log(is_inner ? median(slice(at - 1, at + 2)) : levels_[at]));
    }
    const auto count = static_cast<double>(end - begin);
    std::size_t best = 1;
    double best_gain = -1;
    for (std::size_t left = 1; left < end - begin; ++left) {
      const auto share = static_cast<double>(left) / count;
      const double gain = std::pow(sums[left] - share * sums.back(), 2) / (share * (1 - share));
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = left;
    }
    return begin + best;
  }

  [[nodiscard]] std::optional<Interval> confirmed_step(std::size_t begin, std::size_t index,
                                                       std::size_t end) const {
    // A wide window finds small steps; a narrow one finds large steps that did not last.
    constexpr std::array<std::size_t, 3> kWindows = {30, 10, kFewestProcesses};
    // One run's processes share that day's disturbances, so with few runs only a large step counts.
    constexpr double kToleranceOfFewRuns = 0.5;
    const std::size_t questions = levels_.size() * kWindows.size();
    for (const std::size_t window : kWindows) {
      const std::size_t from = index - std::min(window, index - begin);
      const std::size_t to = std::min(end, index + window);
      const bool few = std::min(index - from, to - index) < kFewestProcesses;
      const Numbers before = few ? processes(from, index) : slice(from, index);
      const Numbers after = few ? processes(index, to) : slice(index, to);
      if (std::min(before.size(), after.size()) < kFewestProcesses) continue;
      const Evidence ratio = Evidence::of_sides(before, after);
      const Verdict verdict = verdict_on_ratio(ratio, few ? kToleranceOfFewRuns : tolerance_,
                                               ErrorRates{}.shared_by(questions));
      if (is_change(verdict)) return ratio.interval();
    }
    return std::nullopt;
  }

  [[nodiscard]] Numbers slice(std::size_t from, std::size_t to) const {
    return {levels_.begin() + static_cast<std::ptrdiff_t>(from),
            levels_.begin() + static_cast<std::ptrdiff_t>(to)};
  }

  [[nodiscard]] Numbers processes(std::size_t from, std::size_t to) const {
    Numbers values;
    for (std::size_t at = from; at < to; ++at)
      values.insert(values.end(), runs_[at].begin(), runs_[at].end());
    return values;
  }

  const std::vector<Numbers>& runs_;
  double tolerance_;
  Numbers levels_;
};

}  // namespace

std::vector<ChangePoint> find_change_points(const std::vector<Numbers>& runs, double tolerance) {
  std::vector<ChangePoint> found;
  Segmenter(runs, tolerance).split(0, runs.size(), found);
  return found;
}

}  // namespace perfrepro
