#pragma once

#include <memory>

#include "model/result.hpp"

/// What a history keeps of a result: one figure of each case. A year of whole results takes
/// gigabytes.
namespace perfrepro {

struct CaseDigest {
  std::string name;
  /// One value for each process. A stored result may have no means.
  Numbers typical;
  Numbers over_calls = {};
  Phases phases = {};
  bool is_command = false;
  /// A side of a comparison has neither.
  std::optional<double> limit = {};
  std::optional<Verdict> verdict = {};
};

/// A run, or one side of a comparison, with those cases that have the figure.
struct SideDigest {
  Provenance provenance;
  /// With no libraries. The packages are in `inventory`, which many runs share.
  MeasuredStack measured;
  std::shared_ptr<const Environment> inventory;
  StringMap workload_files;
  std::vector<CaseDigest> cases = {};

  [[nodiscard]] Environment environment() const;
  /// Of the code that ran; empty if that is not known.
  [[nodiscard]] std::string commit() const;
  [[nodiscard]] bool is_dirty() const;
};

/// These may be called from several threads.
std::vector<SideDigest> digests_of(const RunResult& result, Metric metric);
std::vector<SideDigest> digests_of(const Comparison& comparison, Metric metric);

}  // namespace perfrepro
