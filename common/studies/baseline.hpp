#pragma once

#include "model/files/threshold_store.hpp"
#include "model/result.hpp"

namespace perfrepro {

/// Stores a local baseline for each case that has no latency to be held to, unless its figure is in
/// doubt, and tightens those that have become loose. The result's notes say what was done. A
/// failure to store is a note too, and is not thrown.
void update_baselines(RunResult& result, const ThresholdStore& store, Metric metric);

}  // namespace perfrepro
