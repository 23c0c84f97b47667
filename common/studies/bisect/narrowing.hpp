#pragma once

#include "studies/bisect/bisect.hpp"

namespace perfrepro {

/// A step that cannot be narrowed further, with the keys in which its two sides differ.
struct Culprit {
  Step step;
  Strings changes;
  /// Packages that had to move with those, and that the profile clears.
  Strings moved_along = {};
};

/// Narrows a slower pair, by its changes and by their versions in turn, to pairs that differ in as
/// little as possible. It goes by what each stack loaded, so whatever a version forces to move
/// with it becomes a change that is then tried by itself.
class Narrowing {
 public:
  /// Points, notes and a pair that was not confirmed go into `bisection`.
  Narrowing(const BisectTools& tools, BisectTrials& trials, StackWriter& writer, Strings named,
            Bisection& bisection);

  std::vector<Culprit> culprits_of(const Pair& pair);

 private:
  /// `searched` has the keys whose versions led to this step.
  void narrow(const Step& step, const Strings& searched);
  /// These three return whether they got anywhere.
  bool tell_changes_apart(const Step& step, const Strings& changes, const Strings& searched);
  bool search_versions(const Step& step, const Strings& changes, const std::string& key,
                       Strings searched);
  bool take_torch_from_one_source(const Step& step);

  /// Those in which the profile shows the most lost time come first.
  Strings ordered_changes(const Pair& pair);
  [[nodiscard]] bool only_the_first_is_to_blame(const Pair& pair, const Strings& changes) const;
  std::size_t likely_comparisons_for(const std::string& key, const Pair& pair);
  Axis axis_between(const std::string& key, const Pair& pair, PackageSource source);
  std::vector<Step> steps_along(const Line& line, const Pair& pair, SearchPlan plan);

  const BisectTools& tools_;
  BisectTrials& trials_;
  StackWriter& writer_;
  Strings named_;
  Bisection& bisection_;
  std::vector<Culprit> culprits_;
  /// Changes that could not be undone by themselves, in the order of those failures.
  Strings stubborn_;
  /// Of the first pair in which several packages differ.
  std::optional<Suspects> suspects_;
  /// The pairs and the ranges of versions that were searched. None is searched twice, so a search
  /// ends.
  std::set<std::string> visited_;
  std::set<PackageSource> tried_sources_;
};

}  // namespace perfrepro
