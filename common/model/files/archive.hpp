#pragma once

#include <vector>

#include "model/bisection.hpp"
#include "model/digest.hpp"
#include "model/explanation.hpp"
#include "model/result.hpp"
#include "model/sweep.hpp"

namespace perfrepro {

/// Many results, each kind oldest first.
struct Archive {
  std::vector<RunResult> runs;
  std::vector<Comparison> comparisons;
  std::vector<Bisection> bisections;
  std::vector<Explanation> explanations;
  std::vector<Sweep> sweeps;
  /// Files in a folder that could not be read, each with the cause.
  Strings left_out;
  /// Of the runs and comparisons that are left out above, because later ones have all their cases.
  std::vector<std::vector<SideDigest>> superseded = {};

  /// Its comparison counts as a result of its own. Its run was held to no limit, and would hide the
  /// verdicts of one that was, so it counts only for a stack that has no other.
  void add(const Explanation& explanation);

  [[nodiscard]] std::size_t size() const {
    // Any other explanation counts as its run or its comparison.
    const auto of_traces =
        count_if(explanations, [](const auto& one) { return !one.traces.empty(); });
    return runs.size() + comparisons.size() + bisections.size() + sweeps.size() +
           superseded.size() + of_traces;
  }
};

/// Reads result files, and the .json files in and below folders, through links too. A result that
/// occurs twice counts once. A file that was named and cannot be read is a BadInput; one in a
/// folder is left out. If one figure is `followed`, superseded results keep only that.
Archive read_archive(const std::vector<fs::path>& places, std::optional<Metric> followed = {});

}  // namespace perfrepro
