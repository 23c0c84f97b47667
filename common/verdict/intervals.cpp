#include "verdict/intervals.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace perfrepro {
namespace {

// Two-sided levels for one look at one question. Looking after every round multiplies them by
// about ten at most, which leaves the whole run under 1%.
constexpr double kRankLevel = 0.0006;
constexpr double kCoarseLevel = 0.0005;

/// A few processes can agree by chance, so the coarse interval never assumes less spread than
/// this, in logarithms: about twice what a busy shared CPU shows.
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

/// How far, in logarithms, a single process may lie from the truth.
double coarse_reach(double squares, double degrees_of_freedom, std::size_t questions) {
  const double upper = 1 - kCoarseLevel / 2 / static_cast<double>(questions);
  const double assumed = quantile(boost::math::normal(), upper) * kAssumedSpread;
  if (degrees_of_freedom < 1) return assumed;
  const double seen = std::sqrt(squares / degrees_of_freedom);
  return std::max(assumed, quantile(boost::math::students_t(degrees_of_freedom), upper) * seen);
}

/// How many of the values may fall on the losing side and still leave these winnings.
std::optional<std::size_t> affordable_losses(std::size_t count, double winnings) {
  const double spare = static_cast<double>(count) * std::log(kWin) - std::log(winnings);
  if (spare < 0) return std::nullopt;
  return static_cast<std::size_t>(spare / std::log(kWin / kLoss));
}

}  // namespace

std::optional<std::size_t> rank_sum_cutoff(std::size_t first, std::size_t second, double tail) {
  // U's probabilities are the coefficients of a Gaussian binomial, built one factor at a time.
  Numbers chance(first * second / 2 + 1, 0.0);
  chance[0] = 1;
  for (std::size_t step = 1; step <= first; ++step) {
    const std::size_t shift = second + step;
    for (std::size_t u = chance.size(); u-- > shift;) chance[u] -= chance[u - shift];
    for (std::size_t u = step; u < chance.size(); ++u) chance[u] += chance[u - step];
    for (double& value : chance) value *= static_cast<double>(step) / static_cast<double>(shift);
  }
  std::optional<std::size_t> cutoff;
  double total = 0;
  for (std::size_t u = 0; u < chance.size() && total + chance[u] <= tail; ++u) {
    total += chance[u];
    cutoff = u;
  }
  return cutoff;
}

Interval ratio_interval(const Numbers& base, const Numbers& candidate, std::size_t questions) {
  Numbers ratios;
  for (const double over : candidate) {
    for (const double under : base) ratios.push_back(over / under);
  }
  const auto ranked = [&](std::size_t rank) {
    std::nth_element(ratios.begin(), ratios.begin() + static_cast<std::ptrdiff_t>(rank),
                     ratios.end());
    return ratios[rank];
  };
  const double estimate = std::sqrt(ranked((ratios.size() - 1) / 2) * ranked(ratios.size() / 2));

  const Moments under = log_moments(base);
  const Moments over = log_moments(candidate);
  const double reach =
      coarse_reach(under.squares + over.squares, under.count + over.count - 2, questions) *
      std::sqrt(1 / under.count + 1 / over.count);
  double low = std::exp(over.mean - under.mean - reach);
  double high = std::exp(over.mean - under.mean + reach);

  const double tail = kRankLevel / 2 / static_cast<double>(questions);
  if (const auto cutoff = rank_sum_cutoff(base.size(), candidate.size(), tail)) {
    low = std::max(low, ranked(*cutoff));
    high = std::min(high, ranked(ratios.size() - 1 - *cutoff));
  }
  return {estimate, std::min(low, estimate), std::max(high, estimate)};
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

double confirmed_lower_bound(const Numbers& values, std::size_t questions) {
  const Moments moments = log_moments(values);
  const double reach = coarse_reach(moments.squares, moments.count - 1, questions);
  double bound = std::exp(moments.mean - reach / std::sqrt(moments.count));
  const double winnings = kWinningsToRegress * static_cast<double>(questions);
  if (const auto losses = affordable_losses(values.size(), winnings)) {
    Numbers sorted = values;
    std::sort(sorted.begin(), sorted.end());
    bound = std::max(bound, sorted[*losses]);
  }
  return bound;
}

}  // namespace perfrepro
