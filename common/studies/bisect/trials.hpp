#pragma once

#include <functional>

#include "studies/bisect/points.hpp"

namespace perfrepro {

using IsSettled = std::function<bool(const ComparedCase&)>;

/// For a question that does not ask how large a change is.
inline bool has_verdict(const ComparedCase& compared) {
  return compared.verdict != Verdict::inconclusive;
}

/// Compares two stacks on these cases, or on all if none is named. `is_settled` may be empty. The
/// comparison has its reasons. May throw CannotMeasure, CannotRunHere or BadInput.
using CompareStacks =
    std::function<Comparison(const std::string& base, const std::string& candidate,
                             const Strings& cases, const IsSettled& is_settled)>;

/// Two points, measured side by side.
struct Pair {
  Point good;
  Point bad;
  Comparison comparison;
  /// The case that is followed.
  ComparedCase compared;

  [[nodiscard]] bool is_slower() const { return compared.verdict == Verdict::slower; }
  [[nodiscard]] bool is_no_slower() const {
    return compared.verdict == Verdict::same || compared.verdict == Verdict::faster;
  }
  [[nodiscard]] const Interval& ratio() const { return compared.ratio.value(); }
};

/// A pair with a ratio, or why there is none.
struct Attempt {
  std::optional<Pair> pair;
  std::string reason = {};
};

/// The user's code was edited after the comparisons of an interrupted search were made.
class StaleComparisons : public std::exception {};

/// Makes each comparison of a search once. A search depends on nothing else, so with the
/// comparisons of an interrupted one it goes the same way again, at once. A new comparison that
/// does not fit those throws StaleComparisons.
class BisectTrials {
 public:
  BisectTrials(CompareStacks compare, std::vector<Comparison> earlier,
               std::function<void(const std::vector<Comparison>&)> keep);

  /// On every case. It passes any failure on.
  Comparison compare_ends(const std::string& good, const std::string& bad);
  void follow(const std::string& case_name) { case_name_ = case_name; }

  /// Without `is_settled`, it measures until there is a verdict, and a change has a size.
  Attempt compare(const Wanted& good, const Wanted& bad, const IsSettled& is_settled = {});

  [[nodiscard]] int count() const { return static_cast<int>(measured_.size() + failed_.size()); }

 private:
  Comparison measure(const std::string& good, const std::string& bad, const IsSettled& is_settled);
  [[nodiscard]] const ComparedCase& followed(const Comparison& comparison) const;
  [[nodiscard]] bool has_other_code_than_earlier(const MeasuredStack& side) const;

  CompareStacks compare_;
  std::vector<Comparison> measured_;
  /// How many of those are from an interrupted search.
  std::size_t earlier_count_;
  std::function<void(const std::vector<Comparison>&)> keep_;
  /// These are not kept, since an interruption may have been the cause.
  std::map<std::pair<std::string, std::string>, std::string> failed_;
  std::string case_name_;
};

}  // namespace perfrepro
