#pragma once

#include "model/files/threshold_store.hpp"
#include "model/result.hpp"

namespace perfrepro {

/// Stores a local baseline for each case of the result that no latency limits, and says so in it.
/// A baseline that cannot be stored is noted there too, and throws nothing.
void store_missing_baselines(RunResult& result, const ThresholdStore& store, Metric metric);

}  // namespace perfrepro
