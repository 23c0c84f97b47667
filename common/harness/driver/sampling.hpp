#pragma once

#include "harness/driver/bench.hpp"
#include "machine/gpu_activity.hpp"
#include "results/measurement.hpp"

namespace perfrepro {

/// First call, wall time, phases and memory; on a CPU, processor time too. CPU memory costs one
/// more call, so it is taken only `with_details`.
Sample sample_calls(Bench& bench, detail::Body& body, bool with_details);

/// Adds the GPU's busy time and launch count to a sample that has its wall time.
void sample_gpu_work(Bench& bench, detail::Body& body, GpuActivity& activity, Sample& sample);

/// The most memory that one call takes, over what was held before it.
std::optional<double> sample_memory(Bench& bench, detail::Body& body);

}  // namespace perfrepro
