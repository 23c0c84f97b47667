#pragma once

#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "model/files/threshold_store.hpp"
#include "model/result.hpp"

namespace perfrepro {

struct RunOptions {
  MeasureOptions measure;
  /// If set, only thresholds on this figure are held, and every process measures it.
  std::optional<Metric> metric;
  /// A fraction that replaces the thresholds' own margins.
  std::optional<double> margin;
  /// Processes for each case, even if fewer would decide it.
  std::size_t fewest_processes = 3;
  /// Goes on measuring while a case is undecided.
  bool until_decided = true;
  /// Every process measures a GPU's device time, and not only the first.
  bool with_device_times = false;
  /// Finds the machine's peaks and counts each case's work anew, as a roofline limit is made from.
  bool counts_work = false;
  /// Unless a number of threads is set, each repro gets the one that it declares.
  bool gives_own_threads = false;
  /// The calls of `run_sides` that make up one run, and so share its significance level.
  std::size_t batches = 1;
  /// Is given the result of each workload as soon as it is known.
  std::function<void(const RunResult&)> on_workload = {};
};

/// Measures the sides, which are on one stack, and holds them to the thresholds. An interruption
/// ends it early, with `provenance.interrupted` set.
RunResult run_sides(const std::vector<Side>& sides, const ThresholdStore& store,
                    const RunOptions& options);

}  // namespace perfrepro
