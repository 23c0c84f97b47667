#pragma once

#include <array>
#include <functional>

#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "ops/sweep/corpus.hpp"

namespace perfrepro {

/// The base and the candidate.
using SidePair = std::array<Side, 2>;

/// How a sweep gets at its two stacks. The cases of each subject are in the order given.
struct SweepBench {
  std::function<SidePair(const CorpusCases&)> replays;
  /// A Python workload with a case for each snippet.
  std::function<SidePair(const Strings& snippets)> snippets;
  /// For each case, the op or kernel that takes longest on each side. It may give nothing.
  std::function<std::vector<std::array<std::string, 2>>(const CorpusCases&)> longest_parts;
};

struct SweepOptions {
  MeasureOptions measure;
  bool on_gpu = false;
  /// A fraction.
  double tolerance = 0;
  /// The shards share the significance level too.
  int shards = 1;
  /// Each batch is saved here, and one that is found here is not measured again.
  fs::path journal = {};
};

/// Screens the cases, confirms the suspects, and groups those into findings with snippets. It fills
/// in what was measured. Throws Interrupted, or CannotMeasure if a stack does not start.
Sweep sweep_cases(const CorpusCases& cases, const SweepBench& bench, const SweepOptions& options);

}  // namespace perfrepro
