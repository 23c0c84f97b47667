#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace perfrepro {

/// The axis of the search for which of several changes is to blame.
constexpr const char* kChangesAxis = "changes";
/// Stands for all that differs between two stacks and that no key can move, such as the BLAS.
constexpr const char* kEnvironmentAxis = "environment";

/// Whether a point has the slowdown that is being followed.
enum class Standing { good, slow, untested };

inline const Strings& names_of(Standing /*any*/) {
  static const Strings names = {"good", "slow", "untested"};
  return names;
}

struct BisectPoint {
  std::string version;
  Standing standing = Standing::untested;
  /// Why it is untested.
  std::string reason = {};
  /// Its own figure, and that of the slow end over it, measured side by side.
  std::optional<double> figure = {};
  std::optional<Interval> ratio = {};
  /// What was loaded, in one line.
  std::string loaded = {};
  std::string axis = {};
  std::string stack = {};
  /// The stack at the slow end, if that was not BAD.
  std::string against = {};
};

/// A pair of stacks that holds a slowdown, and that could not be narrowed further.
struct Finding {
  /// `torch`, `cudnn`, `python`, `git`, a package's name or a key, with its value on each side.
  std::string axis;
  std::string last_good;
  std::string first_bad;
  Comparison pair;
  /// What else differs in the pair.
  Strings not_told_apart = {};
  /// Versions between the two.
  Strings untested = {};
  /// Later versions that were not measured, and in which it might have been fixed.
  Strings not_ruled_out = {};
  /// Undoing it on BAD was shown not to help.
  bool is_refuted = false;
  /// For a nightly or a candidate, the commits that the two were built from.
  Strings commits = {};
  /// For a commit, the first line of its message.
  std::string subject = {};
  /// For a package, the commit that brought it into the project's lock, with its subject.
  std::string locked_by = {};
  /// Packages that could not be installed apart from it, and that a profile clears.
  Strings moved_along = {};

  [[nodiscard]] bool is_blamed() const {
    return not_told_apart.empty() && !is_refuted && axis != kEnvironmentAxis;
  }
};

/// What undoes the findings on BAD.
struct Pin {
  /// An empty value means that the key is dropped.
  StringMap keys;
  std::string stack = {};
  /// Of that stack against BAD, or why there is none.
  std::optional<Comparison> check = {};
  std::string reason = {};
};

struct Bisection {
  Provenance provenance;
  /// That of the first finding, or else of the last search.
  std::string axis;
  /// The case that is followed: the one that slowed most between the ends.
  std::string case_name;
  std::optional<Comparison> ends;
  /// Those of `axis`, in its order.
  std::vector<BisectPoint> points;
  std::optional<Comparison> final_pair;
  /// The first finding's. These two are set only if it is blamed.
  std::string last_good;
  std::string first_bad;
  Strings untested;
  Strings not_ruled_out;
  Strings notes;
  std::string summary;
  /// Those that are blamed come first, and among them the largest.
  std::vector<Finding> findings = {};
  /// The findings slow it only together.
  bool is_joint = false;
  std::optional<Pin> pin = {};
  /// Those of the other axes, as they were measured.
  std::vector<BisectPoint> other_points = {};
  /// Those that were begun, also where a stack did not install or run.
  int comparisons = 0;
  /// The versions of a final pair that was not shown slower.
  Strings final_releases = {};
};

}  // namespace perfrepro
