#pragma once

#include "model/result.hpp"

/// The one test behind every verdict: repeated confidence intervals (Jennison and Turnbull, J. R.
/// Statist. Soc. B 51, 1989), on the logarithms of figures from independent processes. They hold
/// at all rounds at once, so measuring may stop at any. See docs/verdicts.md.
namespace perfrepro {

/// No verdict rests on fewer processes.
constexpr std::size_t kFewestProcesses = 3;
/// `same` needs one more: with two modes, three a side hide a slowdown once in 64 runs.
constexpr std::size_t kFewestForSame = 4;
/// The error rates hold for looking after every round up to this one.
constexpr std::size_t kMostRounds = 100;

struct ErrorRates {
  /// That an unchanged pair is called slower or faster.
  double false_alarm = 0.01;
  /// That a slowdown right at the tolerance is called the same.
  double miss = 0.10;

  static ErrorRates strict() { return {ErrorRates{}.false_alarm, ErrorRates{}.false_alarm}; }
  /// For each of a run's questions. More of them make no single `same` likelier to be wrong.
  [[nodiscard]] ErrorRates shared_by(std::size_t questions) const {
    return {false_alarm / static_cast<double>(std::max<std::size_t>(questions, 1)), miss};
  }
};

/// What some processes say of a figure or a ratio. All values must be above zero.
class Evidence {
 public:
  /// Each value is of one process.
  static Evidence of_values(const Numbers& values);
  /// Each ratio is of the two processes of a round.
  static Evidence of_ratios(const Numbers& ratios);
  /// Candidate over base, from processes that have no partners.
  static Evidence of_sides(const Numbers& base, const Numbers& candidate);

  /// The chance that the truth ever lies beyond one given end is at most `error_rate`.
  [[nodiscard]] Interval bounds(double error_rate) const;
  /// The same, but it does not trust a small spread until chance could hardly have made it.
  [[nodiscard]] Interval cautious_bounds(double error_rate) const;
  /// The 95% interval, which is the one that results show.
  [[nodiscard]] Interval interval() const { return bounds(0.025); }
  /// Of the side that has fewer.
  [[nodiscard]] std::size_t processes() const { return processes_; }

 private:
  /// In logarithms.
  double centre_ = 0;
  double least_ = 0;
  double most_ = 0;
  double standard_error_ = 0;
  double degrees_of_freedom_ = 0;
  std::size_t processes_ = 0;
  int sides_ = 1;
};

/// `slower`, `faster`, `same` or `inconclusive`, of a ratio. The tolerance is a fraction.
Verdict verdict_on_ratio(const Evidence& ratio, double tolerance, ErrorRates rates);

/// `regressed`, `pass` or `inconclusive`.
Verdict verdict_on_limit(const Evidence& figure, double limit, ErrorRates rates);

/// From this many rounds on, a change of any size can be confirmed if the processes agree.
std::size_t rounds_to_confirm_change(ErrorRates rates);
std::size_t rounds_to_confirm_regression(ErrorRates rates);

}  // namespace perfrepro
