#pragma once

#include <optional>

#include "model/result.hpp"

/// Intervals over processes. docs/verdicts.md gives the reasoning, and
/// tests/simulation/error_rates_test.cpp holds them to their stated error rates.
namespace perfrepro {

/// No verdict rests on fewer processes.
constexpr std::size_t kFewestProcesses = 3;
/// `same` needs one more: with two modes, three a side can hide a slowdown by chance.
constexpr std::size_t kFewestForSame = 4;
/// The error rates hold for looking after every round up to this one.
constexpr std::size_t kMostRounds = 60;

/// The confidence interval of candidate over base that a result shows. Values must be above zero.
Interval confidence_interval(const Numbers& base, const Numbers& candidate);
/// The same from the ratio of each round, for processes that took turns.
Interval paired_confidence_interval(const Numbers& ratios);

/// What is left of that interval's width once there are `growth` times as many ratios as `count`.
double width_after_growth(std::size_t count, double growth);
/// The lower 95% confidence bound of the true spread, as a share of the one that `count` ratios
/// show.
double least_share_of_spread(std::size_t count);

/// The wider interval that must exclude 1 before a change is announced. The `cases_tested` in a run
/// share its significance level.
Interval ratio_interval(const Numbers& base, const Numbers& candidate, std::size_t cases_tested);
Interval paired_interval(const Numbers& ratios, std::size_t cases_tested);

/// With fewer rounds than this, those two assume a wide spread whatever the processes show.
std::size_t rounds_for_small_changes(std::size_t cases_tested);

/// The rounds after which the rank-sum test can confirm a change, however noisy the processes are.
std::size_t rounds_for_rank_test(std::size_t cases_tested);

/// The median, between the bounds that suffice for passing a limit.
Interval median_interval(const Numbers& values);

/// A bound that the true median exceeds with the confidence that a regression needs.
double confirmed_lower_bound(const Numbers& values, std::size_t cases_tested);

/// Student's t of the logarithms: how many standard errors their mean lies above zero.
double log_t_statistic(const Numbers& ratios);

/// The standard deviation of the logarithms; 0 for one value.
double log_spread(const Numbers& ratios);

/// The largest u with P(U <= u) <= tail for Mann and Whitney's U, or nothing if even 0 is likelier.
std::optional<std::size_t> rank_sum_cutoff(std::size_t first, std::size_t second, double tail);

/// The same for Wilcoxon's sum of the ranks that have one sign.
std::optional<std::size_t> signed_rank_cutoff(std::size_t count, double tail);

}  // namespace perfrepro
