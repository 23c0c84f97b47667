#include "studies/bisect/trials.hpp"

#include "studies/compare.hpp"
#include "support/errors.hpp"

namespace perfrepro {

BisectTrials::BisectTrials(CompareStacks compare, std::vector<Comparison> earlier,
                           std::function<void(const std::vector<Comparison>&)> keep)
    : compare_(std::move(compare)),
      measured_(std::move(earlier)),
      earlier_count_(measured_.size()),
      keep_(std::move(keep)) {}

const ComparedCase& BisectTrials::followed(const Comparison& comparison) const {
  const ComparedCase* found = find_case(comparison, case_name_);
  return found == nullptr ? comparison.cases.at(0) : *found;
}

/// Cases may import different modules, so one earlier comparison that agrees is enough.
bool BisectTrials::has_other_code_than_earlier(const MeasuredStack& side) const {
  Strings codes;
  for (std::size_t index = 0; index < earlier_count_; ++index) {
    for (const MeasuredStack* earlier : {&measured_[index].base, &measured_[index].candidate}) {
      if (earlier->stack == side.stack) codes.push_back(earlier->environment.fact(Fact::code));
    }
  }
  return !codes.empty() && !contains(codes, side.environment.fact(Fact::code));
}

Comparison BisectTrials::measure(const std::string& good, const std::string& bad,
                                 const IsSettled& is_settled) {
  int tries = 0;
  for (const auto& earlier : measured_) {
    if (earlier.base.stack != good || earlier.candidate.stack != bad) continue;
    const ComparedCase& compared = followed(earlier);
    // The first may have stopped early, for a lesser question.
    if (case_name_.empty() || ++tries > 1 ||
        (is_settled ? is_settled(compared) : has_verdict(compared)))
      return earlier;
  }
  IsSettled of_followed;
  if (is_settled) {
    of_followed = [&](const ComparedCase& compared) {
      return compared.name() != case_name_ || is_settled(compared);
    };
  }
  Comparison comparison = uninterrupted(
      compare_(good, bad, case_name_.empty() ? Strings{} : Strings{case_name_}, of_followed));
  const bool is_of_use = case_name_.empty() ? most_changed(comparison, Verdict::slower) != nullptr
                                            : followed(comparison).ratio.has_value();
  if (!is_of_use && !case_name_.empty()) throw CannotMeasure(followed(comparison).reason);
  if (!is_of_use) return comparison;
  if (has_other_code_than_earlier(comparison.base) ||
      has_other_code_than_earlier(comparison.candidate))
    throw StaleComparisons();
  measured_.push_back(comparison);
  keep_(measured_);
  return comparison;
}

Comparison BisectTrials::compare_ends(const std::string& good, const std::string& bad) {
  return measure(good, bad, {});
}

Attempt BisectTrials::compare(const Wanted& good, const Wanted& bad, const IsSettled& is_settled) {
  Attempt attempt;
  for (std::size_t choice = 0; choice < std::max(good.stacks.size(), bad.stacks.size()); ++choice) {
    const std::pair stacks(good.stacks.at(std::min(choice, good.stacks.size() - 1)),
                           bad.stacks.at(std::min(choice, bad.stacks.size() - 1)));
    try {
      if (failed_.count(stacks) == 0) {
        const Comparison comparison = measure(stacks.first, stacks.second, is_settled);
        return {Pair{point_of(comparison.base, good.values),
                     point_of(comparison.candidate, bad.values), comparison, followed(comparison)}};
      }
    } catch (const std::runtime_error& error) {
      failed_[stacks] = error.what();
    }
    // The last holds the fewest things fixed, so its failure is nearest to the cause.
    attempt.reason = failed_.at(stacks);
  }
  return attempt;
}

}  // namespace perfrepro
