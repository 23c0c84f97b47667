#pragma once

#include <functional>

#include "harness/driver/bench.hpp"
#include "harness/sampling/pace.hpp"
#include "model/measurement.hpp"

namespace perfrepro {

/// Says how far this process is, and returns when it may run again.
using AwaitTurn = std::function<protocol::Turn(bool needs_more, bool has_background_work)>;

/// First call, wall time, phases and memory; on a CPU, processor time too. CPU memory costs one
/// more call, so it is taken only `with_details`. `await_turn` is empty if no turns are taken.
Sample sample_calls(Bench& bench, detail::Body& body, const Pace& pace, bool with_details,
                    Outputs& first_outputs, const AwaitTurn& await_turn);

/// Whether the device time needs a set-up of its own, which `prepare_cupti` comes before.
bool needs_cupti_before_set_up();
void prepare_cupti();

/// Adds the GPU's busy time and launch count to a sample that has its wall time. Returns the reason
/// if they are not available, and otherwise the empty string.
std::string sample_gpu_work(Bench& bench, detail::Body& body, const Pace& pace, Sample& sample);

/// The most memory that one call takes, over what was held before it.
std::optional<double> sample_memory(Bench& bench, detail::Body& body);

}  // namespace perfrepro
