#include "judge/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "support/ranges.hpp"

namespace perfrepro {
namespace {

/// In variances of the noise. benchmarks/history_rates.cpp scores them.
constexpr double kSegmentPenalty = 32;
constexpr double kSlopePenalty = 16;
constexpr std::size_t kFewestRunsOfSlope = 8;
constexpr double kOutlierDeviations = 3;

/// Of the differences between runs that are `lag` apart: how far each lies from their median.
Numbers deviations_at(std::size_t lag, const Numbers& levels) {
  Numbers differences;
  for (std::size_t index = lag; index < levels.size(); ++index)
    differences.push_back((levels[index] - levels[index - lag]) / std::sqrt(2));
  const double centre = median(differences);
  return mapped(differences, [&](double difference) { return std::abs(difference - centre); });
}

/// From neighbouring runs, so that steps and drifts do not count as noise.
double noise_of(const Numbers& levels, double least) {
  // The standard deviation over the median absolute deviation.
  constexpr double kNormalConsistency = 1.4826;
  // Few runs can agree by chance.
  constexpr double kRunsOfDoubt = 8;
  return std::max(kNormalConsistency * median(deviations_at(1, levels)), least) *
         (1 + kRunsOfDoubt / static_cast<double>(levels.size()));
}

Numbers without_outliers(const Numbers& levels, double noise) {
  constexpr std::size_t kWindow = 2 * kFewestRunsOfLevel - 1;
  Numbers filtered = levels;
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const std::size_t first =
        std::min(index - std::min(index, kWindow / 2), levels.size() - kWindow);
    const double usual = median({&levels[first], &levels[first] + kWindow});
    if (std::abs(levels[index] - usual) > kOutlierDeviations * noise) filtered[index] = usual;
  }
  return filtered;
}

/// On a shared machine a disturbance can last, and neighbours then agree more than runs do. So this
/// looks at the tail of the differences between runs that are a level's length apart.
double lasting_noise_of(const Numbers& levels) {
  Numbers differences = deviations_at(kFewestRunsOfLevel, levels);
  std::sort(differences.begin(), differences.end(), std::greater<>());
  // The largest tenth may be real steps, as may those of a slowdown and its recovery.
  const std::size_t real = std::max(differences.size() / 10, 2 * kFewestRunsOfLevel);
  constexpr double kNormalNinthDecile = 1.645;
  return real < differences.size() ? differences[real] / kNormalNinthDecile : 0;
}

struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double cost = std::numeric_limits<double>::infinity();
  /// The fitted values at its first and its last run.
  double first = 0;
  double last = 0;
};

class Partition {
 public:
  Partition(const Numbers& levels, double noise) : variance_(noise * noise), sums_(1) {
    for (const double level : levels) {
      const Sums& before = sums_.back();
      const double value = level - levels[0];
      const auto time = static_cast<double>(sums_.size() - 1);
      sums_.push_back(
          {before.values + value, before.squares + value * value, before.products + time * value});
    }
  }

  [[nodiscard]] std::vector<Segment> segments() const {
    // For each end, the last segment of the best partition up to there, with that partition's cost.
    std::vector<Segment> best(sums_.size());
    best[0].cost = 0;
    std::vector<std::size_t> begins;
    Numbers costs;
    for (std::size_t end = kFewestRunsOfLevel; end < best.size(); ++end) {
      begins.push_back(end - kFewestRunsOfLevel);
      costs.clear();
      for (const std::size_t begin : begins) {
        Segment segment = fit(begin, end);
        costs.push_back(segment.cost += best[begin].cost + kSegmentPenalty);
        if (segment.cost < best[end].cost) best[end] = segment;
      }
      // One that is too short for a slope may yet get one.
      std::size_t kept = 0;
      for (std::size_t index = 0; index < begins.size(); ++index) {
        if (end - begins[index] < kFewestRunsOfSlope ||
            costs[index] < best[end].cost + kSegmentPenalty + 2 * kSlopePenalty)
          begins[kept++] = begins[index];
      }
      begins.resize(kept);
    }
    std::vector<Segment> chosen;
    for (std::size_t end = best.size() - 1; end > 0; end = best[end].begin)
      chosen.insert(chosen.begin(), best[end]);
    return chosen;
  }

 private:
  struct Sums {
    double values = 0;
    double squares = 0;
    double products = 0;
  };

  /// By least squares.
  [[nodiscard]] Segment fit(std::size_t begin, std::size_t end) const {
    const auto count = static_cast<double>(end - begin);
    const double sum = sums_[end].values - sums_[begin].values;
    const double mean = sum / count;
    const double residual = (sums_[end].squares - sums_[begin].squares - sum * mean) / variance_;
    const double half = (count - 1) / 2;
    const double covariance =
        sums_[end].products - sums_[begin].products - (static_cast<double>(begin) + half) * sum;
    const double slope = covariance * 12 / (count * (count * count - 1));
    const double gain = slope * covariance / variance_ - kSlopePenalty;
    if (end - begin < kFewestRunsOfSlope || gain <= 0) return {begin, end, residual, mean, mean};
    return {begin, end, residual - gain, mean - slope * half, mean + slope * half};
  }

  double variance_;
  std::vector<Sums> sums_;
};

/// Slopes and small steps add up to a drift while they go the same way.
class ChangeList {
 public:
  explicit ChangeList(double smallest) : smallest_(smallest) {}

  void add_step(std::size_t index, double size) {
    end_drift();
    changes_.push_back({ChangePoint::Kind::step, index - 1, index, index, std::exp(size)});
  }

  void add_to_drift(std::size_t from, std::size_t to, double size) {
    if (std::abs(size) < smallest_ / 2) return;
    if (size * drifted_ <= 0) {
      end_drift();
      drift_.last_good = from;
    }
    if (const double lacking = smallest_ - std::abs(drifted_); lacking > 0)
      drift_.first_bad =
          from + static_cast<std::size_t>(std::ceil(std::min(lacking / std::abs(size), 1.0) *
                                                    static_cast<double>(to - from)));
    drifted_ += size;
    drift_.end = to;
  }

  std::vector<ChangePoint> finish() {
    end_drift();
    return changes_;
  }

 private:
  void end_drift() {
    drift_.ratio = std::exp(drifted_);
    if (std::abs(drifted_) >= smallest_) changes_.push_back(drift_);
    drifted_ = 0;
  }

  double smallest_;
  std::vector<ChangePoint> changes_;
  ChangePoint drift_{ChangePoint::Kind::drift};
  double drifted_ = 0;
};

}  // namespace

std::vector<ChangePoint> find_change_points(const std::vector<Numbers>& runs, double smallest) {
  if (runs.size() < kFewestRunsOfHistory) return {};
  const double smallest_size = std::log1p(smallest);
  Numbers levels = mapped(runs, [](const auto& run) { return std::log(median(run)); });
  // Finer structure than this would only split a drift into pieces.
  const double between_neighbours = noise_of(levels, smallest_size / 8);
  levels = without_outliers(levels, between_neighbours);
  // Bounded, so that a history with many real steps does not pass for noise.
  const double noise = std::clamp(lasting_noise_of(levels), between_neighbours,
                                  kOutlierDeviations * between_neighbours);
  const std::vector<Segment> segments = Partition(levels, noise).segments();
  ChangeList changes(smallest_size);
  const Segment* before = nullptr;
  for (const Segment& segment : segments) {
    if (before != nullptr) {
      const double jump = segment.first - before->last;
      // Where a slope begins or ends is vague, so a jump there must stand out from single runs.
      const bool is_beside_slope = segment.first != segment.last || before->first != before->last;
      if (std::abs(jump) >=
          std::max(smallest_size, is_beside_slope ? kOutlierDeviations * noise : 0)) {
        changes.add_step(segment.begin, jump);
      } else {
        changes.add_to_drift(segment.begin - 1, segment.begin, jump);
      }
    }
    changes.add_to_drift(segment.begin, segment.end - 1, segment.last - segment.first);
    before = &segment;
  }
  return changes.finish();
}

}  // namespace perfrepro
