#pragma once

#include "judge/compare_rule.hpp"
#include "model/sweep.hpp"

/// A sweep's verdicts. Screening only picks the suspects; they are then confirmed on fresh
/// processes, and share one rate of false alarms, so that picking them biases nothing.
namespace perfrepro {

constexpr double kSweepTolerance = 0.20;

/// What these processes show, short of confirming anything: `inconclusive` for a case that looks
/// slower in each, and `faster` for one that looks faster in each.
SweepVerdict screen_case(const Measurement& base, const Measurement& candidate, double tolerance);

/// Whether a case that the second screening let go was still beyond the tolerance in the first, and
/// in one process of the second. One disturbed turn must not hide a slowdown.
bool is_slower_twice(const SweptCase& first, const SweptCase& second, double tolerance);

/// Whether the two sides' values clearly differ. One process a side is enough to suspect that.
bool outputs_differ(const Measurement& base, const Measurement& candidate);

/// `slower`, `screened` or `inconclusive`; or nothing while another round is wanted.
std::optional<SweepVerdict> confirm_case(const Measurement& base, const Measurement& candidate,
                                         const CompareRule& rule);

/// Whether a snippet, with its ratio in each round, shows a slowdown that the replay measured.
bool shows_slowdown(const Numbers& ratios, double in_replay, double tolerance);

struct CaseGroup {
  std::vector<std::size_t> members;
  /// What they share, and most of the other cases lack. Empty if nothing sets them apart.
  Strings traits;
  /// The cases with those traits, changed or not.
  std::size_t out_of = 0;
};

/// Splits the changed cases of one op by what they have in common. `traits` has an entry for each
/// of its cases, and `changed` holds indices of those.
std::vector<CaseGroup> group_by_traits(const std::vector<Strings>& traits,
                                       std::vector<std::size_t> changed);

}  // namespace perfrepro
