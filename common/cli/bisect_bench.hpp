#pragma once

#include <deque>

#include "cli/measuring_context.hpp"
#include "measure/sampler.hpp"
#include "studies/bisect/bisect.hpp"
#include "studies/compare.hpp"
#include "support/time_left.hpp"

namespace perfrepro {

/// Gives a search the real stacks, indexes and repository.
class BisectBench {
 public:
  /// `stacks` are GOOD and BAD. Nothing is installed yet, except locks.
  BisectBench(const MeasuringContext& context, Workload workload, const Strings& stacks);

  [[nodiscard]] const BisectEnds& ends() const { return ends_; }
  [[nodiscard]] std::string cost_of_ends() const;
  /// They refer to this object.
  [[nodiscard]] BisectTools tools();

  /// The pin is checked after the search that is planned.
  void expect(const SearchPlan& plan) {
    comparisons_.expect(plan.likely_comparisons + std::max<std::size_t>(plan.later_comparisons, 1));
  }

  /// As the ends of an interrupted search were judged.
  void judge_by(Metric metric) { metric_ = metric; }

  /// A digest of all that could change the search's comparisons.
  [[nodiscard]] std::string identity() const;

  /// Gives a commit its subject, a package the commit that locked it, and nightlies the commits
  /// that they were built from.
  void add_commits(Finding& finding) const;

 private:
  [[nodiscard]] StackPlan plan_of(const std::string& stack) const;
  Side prepared(const std::string& stack);
  [[nodiscard]] CompareOptions compare_options() const;
  Suspects profile(const Pair& pair);
  [[nodiscard]] std::string cost_of(const Pair& pair, const Line& line) const;
  Comparison compare(const std::string& base, const std::string& candidate, const Strings& cases,
                     const IsSettled& is_settled);
  [[nodiscard]] Axis axis_between(const std::string& key, const Point& good, const Point& bad,
                                  PackageSource source) const;

  const MeasuringContext& context_;
  Workload workload_;
  StackResolver resolver_of_ends_;
  std::vector<StackPlan> plans_;
  /// Holds every stack to the device of the ends.
  StackResolver resolver_;
  BisectEnds ends_;
  /// The latest last. The slow end is in most comparisons, and may have been slow to build.
  std::deque<Side> prepared_;
  TimeLeft comparisons_;
  /// What the ends were judged by.
  std::optional<Metric> metric_;
};

}  // namespace perfrepro
