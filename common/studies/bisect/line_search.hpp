#pragma once

#include "judge/step_search.hpp"
#include "studies/bisect/trials.hpp"

namespace perfrepro {

/// A row of configurations from the good side of a pair to the bad one, both included.
struct Line {
  struct Stop {
    std::string version;
    Wanted wanted;
    int series = 0;
    /// Why it is not available, if that is known ahead.
    std::string unavailable = {};
  };

  std::string axis;
  std::vector<Stop> stops;
  StepSearch::Order order = StepSearch::Order::halving;
  /// If set, gives a point without what one version brought, and with all that came after it.
  std::function<Wanted(const Point&, const std::string& version)> without = {};
};

/// A part of a line that was shown slower.
struct Step {
  Pair pair;
  Strings untested = {};
  Strings not_ruled_out = {};
  /// Whether the slow end got faster without this step, if that could be tried.
  std::optional<bool> is_undone_alone = {};
  /// A later version got faster; and that may have been the end of this very slowdown.
  bool has_later_fall = false;
  bool may_be_fixed = false;
};

struct LineResult {
  /// The latest first.
  std::vector<Step> steps;
  /// Those that a later step of the same size took back.
  std::vector<Step> fixed = {};
  /// One that the search led to, but that was not shown slower, with its two versions.
  std::optional<Pair> unconfirmed = {};
  Strings unconfirmed_versions = {};
  /// In the line's order, with its ends.
  std::vector<BisectPoint> points = {};
};

/// The base of a comparison as a point of a result, and its candidate.
BisectPoint point_at(const std::string& axis, const std::string& version, const Comparison& pair,
                     const ComparedCase& compared, Standing standing);
BisectPoint slow_end_at(const std::string& axis, const std::string& version, const Comparison& pair,
                        const ComparedCase& compared);

/// Finds the steps that together make up the slowdown of `whole`.
LineResult search_line(const Line& line, const Pair& whole, BisectTrials& trials,
                       const std::function<void(const BisectPoint&)>& on_point);

}  // namespace perfrepro
