#pragma once

#include <optional>

#include "model/result.hpp"

/// Intervals over processes. docs/verdicts.md gives the reasoning, and
/// tests/unit/error_rates_test.cpp holds them to their stated error rates.
namespace perfrepro {

/// No verdict rests on fewer processes.
constexpr std::size_t kFewestProcesses = 3;
/// The error rates hold for looking after every round up to this one.
constexpr std::size_t kMostRounds = 60;

/// Candidate over base, as one of `questions` asked in a run. Values must be above zero.
Interval ratio_interval(const Numbers& base, const Numbers& candidate, std::size_t questions);

/// The same from the ratio of each round, for processes that took turns.
Interval paired_interval(const Numbers& ratios, std::size_t questions);

/// With fewer rounds than this, both intervals assume a wide spread whatever the processes show.
std::size_t rounds_for_small_changes(std::size_t questions);

/// The median, between the bounds that suffice for passing a limit.
Interval median_interval(const Numbers& values);

/// A bound that the true median exceeds with the confidence that a regression needs.
double confirmed_lower_bound(const Numbers& values, std::size_t questions);

/// The largest u with P(U <= u) <= tail for Mann and Whitney's U, or nothing if even 0 is likelier.
std::optional<std::size_t> rank_sum_cutoff(std::size_t first, std::size_t second, double tail);

/// The same for Wilcoxon's sum of the ranks that have one sign.
std::optional<std::size_t> signed_rank_cutoff(std::size_t count, double tail);

}  // namespace perfrepro
