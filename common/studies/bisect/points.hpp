#pragma once

#include <set>

#include "model/bisection.hpp"

namespace perfrepro {

/// All that a search can vary, under a stack's keys, and kEnvironmentAxis for the rest: a source of
/// torch, or the end whose own environment it is.
using Configuration = StringMap;

/// A stack that has run, with what it loaded.
struct Point {
  std::string stack;
  Configuration values;
  /// As keys, such as `pkg.numpy`.
  std::set<std::string> imported = {};

  [[nodiscard]] std::string value(const std::string& key) const { return lookup(values, key); }
};

/// One side of a trial: the stacks to try in turn, and what they are meant to have.
struct Wanted {
  Strings stacks;
  Configuration values;

  static Wanted again(const Point& point) { return {{point.stack}, point.values}; }
};

/// Of a stack that was meant to have `wanted`.
Point point_of(const MeasuredStack& measured, const Configuration& wanted);

/// Whether a key is only ever written, as a variable is, and no process reports it.
bool is_written_key(const std::string& key);

/// The keys in which two points differ, the cheapest to try and the likeliest first. What comes
/// with torch is part of `torch`. A package that neither imported counts only if it is `named` in a
/// stack or nothing else differs.
Strings changes_between(const Point& good, const Point& bad, const Strings& named);

/// `values`, with this change as it is in `other`.
Configuration with_change(Configuration values, const std::string& key, const Configuration& other);

/// "numpy" for `pkg.numpy`.
std::string axis_name(const std::string& key);

/// The value, or a word for its absence.
std::string version_at(const Point& point, const std::string& key);

}  // namespace perfrepro
