#include "judge/sequential_test.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>

namespace perfrepro {
namespace {

/// A few processes can agree by chance, so until that is unlikely each is assumed to vary by at
/// least this much, in logarithms: about twice what a busy shared CPU shows.
constexpr double kAssumedSpread = 0.2;
/// With few processes Student's t reaches absurdly far. No interval goes beyond this many times the
/// values that were seen.
constexpr double kBeyondSeen = 3;

/// Trimming more, or sooner, mistakes the rarer of two modes for outliers.
std::size_t trimmed_at_each_end(std::size_t count) { return count >= 2 * kFewestForSame ? 1 : 0; }

struct TrimmedLogs {
  double count = 0;
  double kept = 0;
  double mean = 0;
  /// Of the deviations, with the trimmed values moved in to the nearest that is kept.
  double squares = 0;
  double least = 0;
  double most = 0;
};

/// Tukey and McLaughlin's trimmed t (Sankhya A 25, 1963), so that a stalled process is outvoted.
TrimmedLogs trimmed_logs(Numbers values) {
  for (double& value : values) value = std::log(value);
  std::sort(values.begin(), values.end());
  const std::size_t cut = trimmed_at_each_end(values.size());
  TrimmedLogs logs{static_cast<double>(values.size()),
                   static_cast<double>(values.size() - 2 * cut)};
  logs.least = values.front();
  logs.most = values.back();
  const double low = values[cut];
  const double high = values[values.size() - 1 - cut];
  double winsorised = 0;
  for (double& value : values) winsorised += value = std::clamp(value, low, high);
  logs.mean = (winsorised - static_cast<double>(cut) * (low + high)) / logs.kept;
  for (const double value : values) logs.squares += std::pow(value - winsorised / logs.count, 2);
  return logs;
}

/// The number of standard errors that a normal mean exceeds with this chance, at any round.
double critical_value(double error_rate) {
  // Siegmund, Sequential Analysis (1985), chapter IV. The constant is his, for the overshoot.
  constexpr double kOvershoot = 0.583;
  // With few processes Student's t errs at more rounds than the normal, so a part is held back.
  constexpr double kShareSpent = 0.75;
  const boost::math::normal normal;
  const auto excess = [&](double z) {
    const auto from_round = [&](double round) {
      return boost::math::expint(1, kOvershoot * z / std::sqrt(round));
    };
    return cdf(normal, -z) - kShareSpent * error_rate +
           z * pdf(normal, z) * (from_round(kMostRounds) - from_round(1));
  };
  thread_local std::map<double, double> known;
  const auto [entry, is_new] = known.try_emplace(error_rate);
  if (is_new) {
    entry->second =
        boost::math::tools::bisect(excess, 1.0, 10.0, boost::math::tools::eps_tolerance<float>())
            .second;
  }
  return entry->second;
}

/// At worst processes fall evenly into two tight modes, and all into the misleading one.
bool may_agree_by_chance(std::size_t count, int sides, double error_rate) {
  constexpr double kNegligibleShare = 0.05;
  const auto kept = static_cast<double>(count - 2 * trimmed_at_each_end(count));
  return std::pow(0.5, sides * kept) > error_rate * kNegligibleShare;
}

std::size_t rounds_to_confirm(int sides, double error_rate) {
  std::size_t rounds = kMostRounds;
  while (!may_agree_by_chance(rounds - 1, sides, error_rate)) --rounds;
  return rounds;
}

}  // namespace

Evidence Evidence::of_values(const Numbers& values) {
  const TrimmedLogs logs = trimmed_logs(values);
  Evidence evidence;
  evidence.centre_ = logs.mean;
  evidence.least_ = logs.least;
  evidence.most_ = logs.most;
  evidence.degrees_of_freedom_ = logs.kept - 1;
  evidence.standard_error_ = std::sqrt(logs.squares / logs.kept / std::max(logs.kept - 1, 1.0));
  evidence.processes_ = values.size();
  return evidence;
}

Evidence Evidence::of_ratios(const Numbers& ratios) {
  Evidence evidence = of_values(ratios);
  evidence.sides_ = 2;
  return evidence;
}

Evidence Evidence::of_sides(const Numbers& base, const Numbers& candidate) {
  const TrimmedLogs under = trimmed_logs(base);
  const TrimmedLogs over = trimmed_logs(candidate);
  Evidence evidence;
  evidence.centre_ = over.mean - under.mean;
  evidence.least_ = over.least - under.most;
  evidence.most_ = over.most - under.least;
  evidence.degrees_of_freedom_ = under.kept + over.kept - 2;
  evidence.standard_error_ =
      std::sqrt((under.squares + over.squares) / std::max(evidence.degrees_of_freedom_, 1.0) *
                (1 / under.kept + 1 / over.kept));
  evidence.processes_ = std::min(base.size(), candidate.size());
  evidence.sides_ = 2;
  return evidence;
}

Interval Evidence::bounds(double error_rate) const {
  const double z = critical_value(error_rate);
  double half_width = INFINITY;
  if (degrees_of_freedom_ >= 1) {
    // Boost would work in long double, at several times the cost.
    using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const boost::math::students_t_distribution<double, InDouble> student(degrees_of_freedom_);
    half_width = -quantile(student, cdf(boost::math::normal(), -z)) * standard_error_;
  }
  return {std::exp(centre_),
          std::max(std::exp(centre_ - half_width), std::exp(least_) / kBeyondSeen),
          std::min(std::exp(centre_ + half_width), std::exp(most_) * kBeyondSeen)};
}

Interval Evidence::cautious_bounds(double error_rate) const {
  const Interval seen = bounds(error_rate);
  if (!may_agree_by_chance(processes_, sides_, error_rate)) return seen;
  const double factor = std::exp(critical_value(error_rate) * kAssumedSpread *
                                 std::sqrt(sides_ / static_cast<double>(processes_)));
  return {seen.estimate, std::min(seen.low, seen.estimate / factor),
          std::max(seen.high, seen.estimate * factor)};
}

Verdict verdict_on_ratio(const Evidence& ratio, double tolerance, ErrorRates rates) {
  if (ratio.processes() < kFewestProcesses) return Verdict::inconclusive;
  const double most = 1 + tolerance;
  const Interval change = ratio.cautious_bounds(rates.false_alarm / 2);
  if (change.estimate > most) return change.low > 1 ? Verdict::slower : Verdict::inconclusive;
  if (change.estimate < 1 / most) return change.high < 1 ? Verdict::faster : Verdict::inconclusive;
  const bool is_ruled_out =
      ratio.processes() >= kFewestForSame && ratio.bounds(rates.miss).high <= most;
  return is_ruled_out ? Verdict::same : Verdict::inconclusive;
}

Verdict verdict_on_limit(const Evidence& figure, double limit, ErrorRates rates) {
  if (figure.processes() < kFewestProcesses) return Verdict::inconclusive;
  if (figure.cautious_bounds(rates.false_alarm).low > limit) return Verdict::regressed;
  return figure.bounds(rates.miss).high <= limit ? Verdict::pass : Verdict::inconclusive;
}

std::size_t rounds_to_confirm_change(ErrorRates rates) {
  return rounds_to_confirm(2, rates.false_alarm / 2);
}

std::size_t rounds_to_confirm_regression(ErrorRates rates) {
  return rounds_to_confirm(1, rates.false_alarm);
}

}  // namespace perfrepro
