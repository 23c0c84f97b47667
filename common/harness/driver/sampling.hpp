#pragma once

#include "harness/driver/bench.hpp"
#include "machine/gpu_activity.hpp"
#include "model/measurement.hpp"

namespace perfrepro {

/// How long each stage of a case goes on, in milliseconds. Processes differ far more than calls
/// within one, so each is kept short and more are started.
struct Pace {
  double warm_up = 50;
  double sampling = 200;
  double tracing = 60;
  /// Short, so that two processes that take turns meet the machine in the same state.
  double turn = 10;
};

/// For the ops of a replay, which come in hundreds and keep the device warm for each other.
constexpr Pace kBriefPace = {3, 12, 4, 4};
/// For when another figure decides, and the wall time is only shown.
constexpr Pace kGlancingPace = {20, 30};

/// Returns when this process may run again.
using AwaitTurn = std::function<void()>;

/// First call, wall time, phases and memory; on a CPU, processor time too. CPU memory costs one
/// more call, so it is taken only `with_details`. `await_turn` is empty if no turns are taken.
Sample sample_calls(Bench& bench, detail::Body& body, const Pace& pace, bool with_details,
                    Outputs& first_outputs, const AwaitTurn& await_turn);

/// Adds the GPU's busy time and launch count to a sample that has its wall time.
void sample_gpu_work(Bench& bench, detail::Body& body, const Pace& pace, GpuActivity& activity,
                     Sample& sample);

/// The most memory that one call takes, over what was held before it.
std::optional<double> sample_memory(Bench& bench, detail::Body& body);

}  // namespace perfrepro
