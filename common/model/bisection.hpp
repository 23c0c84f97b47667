#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// Whether a release has BAD's slowdown.
enum class Standing { good, slow, untested };

const std::string& name_of(Standing standing);

struct BisectPoint {
  std::string version;
  Standing standing = Standing::untested;
  /// Why it is untested.
  std::string reason = {};
  /// Its own figure, and BAD's over it, measured side by side.
  std::optional<double> figure = {};
  std::optional<Interval> ratio = {};
  /// What was loaded, in one line.
  std::string loaded = {};
};

struct Bisection {
  Provenance provenance;
  /// "torch" or "cudnn".
  std::string axis;
  /// The case that is followed: the one that slowed most between the ends.
  std::string case_name;
  std::optional<Comparison> ends;
  std::vector<BisectPoint> points;
  std::optional<Comparison> final_pair;
  /// Both are set only when the final pair confirmed them.
  std::string last_good;
  std::string first_bad;
  /// Releases between those two.
  Strings untested;
  /// Releases after `first_bad` that were not measured, and in which it might have been mended.
  Strings not_ruled_out;
  Strings notes;
  std::string summary;
  /// Those of the final pair, whether or not it confirmed them.
  Strings final_releases = {};
};

Json to_json(const Bisection& bisection);
Bisection read_bisection(const JsonNode& file);

}  // namespace perfrepro
