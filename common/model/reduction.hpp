#pragma once

#include "model/bisection.hpp"
#include "model/explanation.hpp"

namespace perfrepro {

/// A small program that was confirmed to be slower by itself.
struct ReducedRepro {
  /// "slow_sinh".
  std::string name;
  std::string title;
  std::string python = {};
  /// "sinh", or "pad_conv2d".
  std::string function = {};
  /// Empty unless it passed its check, and is slower too.
  std::string cpp = {};
  /// Those that a call into a library needs.
  Strings packages = {};
  /// Of the workload's lost time, which the calls that it was made of account for.
  double share = 0;
  /// Of the Python program, with its comparison.
  Explanation explanation = {};
  std::optional<Bisection> bisection = {};
  /// The workload, on the pair of stacks that the bisection blames.
  std::optional<Comparison> check = {};
  /// A repro of the catalogue for the same function, which is slower too.
  std::string known_as = {};

  [[nodiscard]] const Comparison& comparison() const { return explanation.comparison.value(); }
  [[nodiscard]] const Interval& ratio() const { return comparison().cases.at(0).ratio.value(); }
  /// Null unless the bisection blames one change.
  [[nodiscard]] const Finding* blamed() const {
    return bisection && !bisection->first_bad.empty() ? &bisection->findings.at(0) : nullptr;
  }
  /// The nearest two stacks on which it is slower.
  [[nodiscard]] const Comparison& pair() const {
    return blamed() != nullptr ? blamed()->pair : comparison();
  }
};

struct Reduction {
  Provenance provenance;
  /// Of the workload.
  Comparison comparison;
  /// Empty if none is slower.
  std::string case_name;
  /// The largest share first.
  std::vector<ReducedRepro> repros;
  /// If not, they stand for too little of the lost time, or are too long.
  bool is_offered = false;
  /// Why the slowdown is accepted for now. If set, the tests pass while it lasts.
  std::string known;
  Strings files;
  /// How far it got, and what it had to leave out.
  Strings notes;
  std::string summary;

  [[nodiscard]] double share() const { return sum_of(repros, &ReducedRepro::share); }
  /// The check that one of its repros has already made on these two stacks.
  [[nodiscard]] std::optional<Comparison> check_on(const Strings& pair) const {
    for (const auto& repro : repros) {
      if (repro.check && pair == Strings{repro.check->base.stack, repro.check->candidate.stack})
        return repro.check;
    }
    return std::nullopt;
  }
};

}  // namespace perfrepro
