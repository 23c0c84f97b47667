#include "judge/intervals.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace perfrepro {
namespace {

// Two-sided levels for one look at one case. Looking after every round multiplies them by
// about ten at most, which leaves the whole run under 1%.
constexpr double kRankLevel = 0.0004;
constexpr double kStudentLevel = 0.0005;
/// For both intervals on the ratios of rounds. It is lower because there the t interval comes to
/// trust the spread that it sees, and so errs about as often as the other.
constexpr double kPairedLevel = 0.0003;
/// For two sides that do not overlap at all. Later looks add little to it, since each needs the
/// earlier ones to have held too.
constexpr double kApartLevel = 0.0022;

/// For the interval that is shown, and that `same` rests on. Cases need not share it: saying `same`
/// of more cases makes no single one of those verdicts likelier to be wrong.
constexpr double kShownLevel = 0.0015;
/// The least spread that it assumes, in logarithms, so that a few equal values prove no certainty.
constexpr double kResolutionSpread = 0.002;

/// With few processes Student's t can reach absurdly far. No interval goes beyond this many times
/// the ratios that were seen.
constexpr double kBeyondSeenRatios = 3;

/// A few processes can agree by chance, so until there are more the t interval assumes no less
/// spread than this, in logarithms: about twice what a busy shared CPU shows.
constexpr double kAssumedSpread = 0.2;

// The sign test bets on each process falling on one side. By Ville's inequality the winnings
// ever reach W with a probability of at most 1/W if the median lies on the other side.
constexpr double kWin = 1.8;
constexpr double kLoss = 0.2;
constexpr double kWinningsToRegress = 200;

/// Passing asks for less: three processes of three. A median that slips through lies at its limit,
/// which already is a margin above the recorded figure.
constexpr double kPassTail = 0.126;

struct Moments {
  double count;
  double mean;
  double squares;
};

Moments log_moments(const Numbers& values) {
  Moments moments{static_cast<double>(values.size()), 0, 0};
  for (const double value : values) moments.mean += std::log(value) / moments.count;
  for (const double value : values) moments.squares += std::pow(std::log(value) - moments.mean, 2);
  return moments;
}

/// How far, in logarithms, a single value may lie from the truth.
double half_width_of_one(double squares, double degrees_of_freedom, double tail,
                         double least_spread) {
  const double upper = 1 - tail;
  const double assumed = quantile(boost::math::normal(), upper) * least_spread;
  if (degrees_of_freedom < 1) return INFINITY;
  const double seen = std::sqrt(squares / degrees_of_freedom);
  // Boost would work in long double, at several times the cost.
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDouble> student(degrees_of_freedom);
  return std::max(assumed, quantile(student, upper) * seen);
}

double tail_of(double level, std::size_t cases_tested) {
  return level / 2 / static_cast<double>(cases_tested);
}

/// Whether two samples of these sizes are unlikely enough to lie wholly apart by chance.
bool can_lie_apart(std::size_t first, std::size_t second, std::size_t cases_tested) {
  double chance = 2;
  for (std::size_t step = 1; step <= first; ++step)
    chance *= static_cast<double>(step) / static_cast<double>(second + step);
  return chance <= kApartLevel / static_cast<double>(cases_tested);
}

/// The median of the ratios, within both `centre` +- `half_width` in logarithms and the ratios that
/// lie `cutoff` from either end.
Interval overlap(Numbers ratios, std::optional<std::size_t> cutoff, double centre,
                 double half_width) {
  const auto ranked = [&](std::size_t rank) {
    std::nth_element(ratios.begin(), ratios.begin() + static_cast<std::ptrdiff_t>(rank),
                     ratios.end());
    return ratios[rank];
  };
  const double estimate = std::sqrt(ranked((ratios.size() - 1) / 2) * ranked(ratios.size() / 2));
  double low = std::max(std::exp(centre - half_width), ranked(0) / kBeyondSeenRatios);
  double high =
      std::min(std::exp(centre + half_width), ranked(ratios.size() - 1) * kBeyondSeenRatios);
  if (cutoff) {
    low = std::max(low, ranked(*cutoff));
    high = std::min(high, ranked(ratios.size() - 1 - *cutoff));
  }
  return {estimate, std::min(low, estimate), std::max(high, estimate)};
}

/// The last place up to which the ways add up to no more than `most`.
std::optional<std::size_t> last_within(const Numbers& ways, double most) {
  std::optional<std::size_t> cutoff;
  double total = 0;
  for (std::size_t place = 0; place < ways.size() && total + ways[place] <= most; ++place) {
    total += ways[place];
    cutoff = place;
  }
  return cutoff;
}

/// How many of the values may fall on the losing side and still leave these winnings.
std::optional<std::size_t> affordable_losses(std::size_t count, double winnings) {
  const double spare = static_cast<double>(count) * std::log(kWin) - std::log(winnings);
  if (spare < 0) return std::nullopt;
  return static_cast<std::size_t>(spare / std::log(kWin / kLoss));
}

Interval two_sample_interval(const Numbers& base, const Numbers& candidate, double tail,
                             double least_spread, std::optional<std::size_t> cutoff) {
  Numbers ratios;
  for (const double over : candidate) {
    for (const double under : base) ratios.push_back(over / under);
  }
  const Moments under = log_moments(base);
  const Moments over = log_moments(candidate);
  const double half_width = half_width_of_one(under.squares + over.squares,
                                              under.count + over.count - 2, tail, least_spread) *
                            std::sqrt(1 / under.count + 1 / over.count);
  return overlap(std::move(ratios), cutoff, over.mean - under.mean, half_width);
}

Interval one_sample_interval(const Numbers& ratios, double tail, double least_spread) {
  Numbers midpoints;
  for (std::size_t first = 0; first < ratios.size(); ++first) {
    for (std::size_t second = first; second < ratios.size(); ++second)
      midpoints.push_back(std::sqrt(ratios[first] * ratios[second]));
  }
  const Moments moments = log_moments(ratios);
  const double half_width =
      half_width_of_one(moments.squares, moments.count - 1, tail, least_spread);
  return overlap(std::move(midpoints), signed_rank_cutoff(ratios.size(), tail), moments.mean,
                 half_width / std::sqrt(moments.count));
}

}  // namespace

std::optional<std::size_t> rank_sum_cutoff(std::size_t first, std::size_t second, double tail) {
  // The ways to get each U are the coefficients of a Gaussian binomial, built one factor at a time.
  Numbers ways(first * second / 2 + 1, 0.0);
  ways[0] = 1;
  double arrangements = 1;
  for (std::size_t step = 1; step <= first; ++step) {
    const std::size_t shift = second + step;
    for (std::size_t u = ways.size(); u-- > shift;) ways[u] -= ways[u - shift];
    for (std::size_t u = step; u < ways.size(); ++u) ways[u] += ways[u - step];
    arrangements *= static_cast<double>(shift) / static_cast<double>(step);
  }
  return last_within(ways, tail * arrangements);
}

std::optional<std::size_t> signed_rank_cutoff(std::size_t count, double tail) {
  Numbers ways(count * (count + 1) / 4 + 1, 0.0);
  ways[0] = 1;
  for (std::size_t rank = 1; rank <= count; ++rank) {
    for (std::size_t sum = ways.size(); sum-- > rank;) ways[sum] += ways[sum - rank];
  }
  return last_within(ways, std::ldexp(tail, static_cast<int>(count)));
}

std::size_t rounds_for_small_changes(std::size_t cases_tested) {
  // At worst processes fall evenly into two tight modes. Then n a side all fall into opposite ones
  // with a chance of 2 in 4 to the n.
  return static_cast<std::size_t>(
      std::ceil(std::log(2 * static_cast<double>(cases_tested) / kStudentLevel) / std::log(4)));
}

std::size_t rounds_for_rank_test(std::size_t cases_tested) {
  std::size_t rounds = kFewestProcesses;
  while (!rank_sum_cutoff(rounds, rounds, tail_of(kRankLevel, cases_tested))) ++rounds;
  return rounds;
}

Interval confidence_interval(const Numbers& base, const Numbers& candidate) {
  auto cutoff = rank_sum_cutoff(base.size(), candidate.size(), kShownLevel / 2);
  if (!cutoff && can_lie_apart(base.size(), candidate.size(), 1)) cutoff = 0;
  return two_sample_interval(base, candidate, kShownLevel / 2, kResolutionSpread, cutoff);
}

Interval paired_confidence_interval(const Numbers& ratios) {
  return one_sample_interval(ratios, kShownLevel / 2, kResolutionSpread);
}

double width_after_growth(std::size_t count, double growth) {
  const auto half_width = [](double ratios) {
    const double degrees = std::max(ratios - 1, 1.0);
    return half_width_of_one(degrees, degrees, kShownLevel / 2, 0) / std::sqrt(ratios);
  };
  return half_width(static_cast<double>(count) * growth) / half_width(static_cast<double>(count));
}

double least_share_of_spread(std::size_t count) {
  constexpr double kConfidence = 0.95;
  const double degrees = std::max(static_cast<double>(count) - 1, 1.0);
  return std::sqrt(degrees / quantile(boost::math::chi_squared(degrees), kConfidence));
}

Interval ratio_interval(const Numbers& base, const Numbers& candidate, std::size_t cases_tested) {
  auto cutoff = rank_sum_cutoff(base.size(), candidate.size(), tail_of(kRankLevel, cases_tested));
  if (!cutoff && can_lie_apart(base.size(), candidate.size(), cases_tested)) cutoff = 0;
  return two_sample_interval(base, candidate, tail_of(kStudentLevel, cases_tested), kAssumedSpread,
                             cutoff);
}

Interval paired_interval(const Numbers& ratios, std::size_t cases_tested) {
  // A ratio has the spread of two processes.
  const bool is_early = ratios.size() < rounds_for_small_changes(cases_tested);
  return one_sample_interval(ratios, tail_of(kPairedLevel, cases_tested),
                             is_early ? std::sqrt(2) * kAssumedSpread : 0);
}

double log_spread(const Numbers& ratios) {
  const Moments moments = log_moments(ratios);
  return moments.count < 2 ? 0 : std::sqrt(moments.squares / (moments.count - 1));
}

double log_t_statistic(const Numbers& ratios) {
  const Moments moments = log_moments(ratios);
  return moments.mean * std::sqrt(moments.count) / std::max(log_spread(ratios), kResolutionSpread);
}

Interval median_interval(const Numbers& values) {
  Numbers sorted = values;
  std::sort(sorted.begin(), sorted.end());
  std::size_t losses = 0;
  if (sorted.size() > kFewestProcesses) {
    const boost::math::binomial fair(static_cast<double>(sorted.size()), 0.5);
    while (cdf(fair, losses + 1) <= kPassTail) ++losses;
  }
  return {median(sorted), sorted[losses], sorted[sorted.size() - 1 - losses]};
}

double confirmed_lower_bound(const Numbers& values, std::size_t cases_tested) {
  const Moments moments = log_moments(values);
  const double half_width = half_width_of_one(moments.squares, moments.count - 1,
                                              tail_of(kStudentLevel, cases_tested), kAssumedSpread);
  double bound = std::exp(moments.mean - half_width / std::sqrt(moments.count));
  bound = std::max(bound, *std::min_element(values.begin(), values.end()) / kBeyondSeenRatios);
  const double winnings = kWinningsToRegress * static_cast<double>(cases_tested);
  if (const auto losses = affordable_losses(values.size(), winnings)) {
    Numbers sorted = values;
    std::sort(sorted.begin(), sorted.end());
    bound = std::max(bound, sorted[*losses]);
  }
  return bound;
}

}  // namespace perfrepro
