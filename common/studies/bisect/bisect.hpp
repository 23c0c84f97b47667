#pragma once

#include "studies/bisect/lines.hpp"
#include "studies/bisect/suspects.hpp"

namespace perfrepro {

/// The axis of a plan that takes both sides of a pair from one source. That is its first name.
constexpr const char* kSourceAxis = "source";

/// What a search is about to try.
struct SearchPlan {
  std::string axis;
  /// The changes that it is among, or else the two versions that it is between.
  Strings names;
  std::size_t points_between = 0;
  std::size_t likely_comparisons = 0;
  std::string cost = {};
  /// Those that follow if the first change is to blame. Only the first plan has them.
  std::size_t later_comparisons = 0;
};

/// What a search needs of the world outside it.
struct BisectTools {
  CompareStacks compare;
  /// What lies between two points in one key. It is empty for a key that has no versions, and may
  /// throw CannotMeasure. Releases of torch are those of the source.
  std::function<Axis(const std::string& key, const Point& good, const Point& bad, PackageSource)>
      axis_between;
  /// Those that torch may be taken from, if the ends' own do not tell enough.
  std::vector<PackageSource> sources = {};

  /// It finds none where the workload cannot be profiled.
  std::function<Suspects(const Pair&)> profile = [](const auto&) { return Suspects{}; };
  /// What the stops of a line of changes download, in words.
  std::function<std::string(const Pair&, const Line&)> cost_of = [](const auto&, const auto&) {
    return "";
  };

  /// The comparisons of an interrupted search, and where this one's go after each.
  std::vector<Comparison> earlier = {};
  std::function<void(const std::vector<Comparison>&)> keep = [](const auto&) {};
  std::function<void(const SearchPlan&)> on_plan = [](const auto&) {};
  std::function<void(const BisectPoint&)> on_point = [](const auto&) {};
};

/// Finds which of the differences between two stacks makes the second slower, and its first slow
/// version. After an exception `bisection` still holds what was measured.
void bisect(const BisectEnds& ends, const BisectTools& tools, Bisection& bisection);

}  // namespace perfrepro
