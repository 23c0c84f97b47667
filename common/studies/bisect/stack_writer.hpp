#pragma once

#include <array>

#include "studies/bisect/points.hpp"

namespace perfrepro {

/// GOOD or BAD, as it was planned.
struct BisectEnd {
  StackSpec spec;
  std::string torch;
  /// Where its torch came from, or most likely did.
  PackageSource source = PackageSource::pip;
};

using BisectEnds = std::array<BisectEnd, 2>;

/// What an end is meant to have. `side` is 0 for GOOD and 1 for BAD.
Configuration configuration_of(const BisectEnds& ends, std::size_t side);

/// Writes the stacks that lie between two ends. One is an end with further keys where that can be,
/// and else a release of torch with all that the workload imported.
class StackWriter {
 public:
  StackWriter(BisectEnds ends, std::array<Point, 2> loaded);

  /// From now on this package is pinned wherever it differs, as the imported ones are.
  void hold(const std::string& key) { held_.insert(key); }

  /// Where the torch of this configuration comes from.
  [[nodiscard]] PackageSource source_of(const Configuration& values) const;
  /// `values` with another torch, from a source, and with the packages that go with that.
  [[nodiscard]] static Configuration with_torch(Configuration values, const std::string& torch,
                                                PackageSource source);

  /// Its first stack holds everything. The others let go of what a release of torch may not be
  /// available with, but never of the `varied` keys.
  [[nodiscard]] Wanted wanted(const Configuration& values, const Strings& varied) const;

 private:
  [[nodiscard]] std::optional<std::string> on_an_end(const Configuration& values,
                                                     std::size_t side) const;
  [[nodiscard]] StringMap keys_beyond(const Configuration& values, const Configuration& base) const;

  BisectEnds ends_;
  std::array<Point, 2> loaded_;
  std::set<std::string> held_;
};

}  // namespace perfrepro
