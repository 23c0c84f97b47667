#pragma once

#include "model/protocol.hpp"

namespace perfrepro {

/// How long a process times one case. Processes differ far more than calls within one, so each is
/// kept short and more are started.
struct Pace {
  double warm_up_ms = 50;
  double sampling_ms = 200;
  /// A stall shows only in enough calls, so sampling goes on to this many, for as long as that many
  /// typical calls fit into `patience_ms`.
  double wanted_calls = 100;
  double patience_ms = 1000;
  /// Two calls tell whether one of them was a one-off.
  int fewest_calls = 2;
  /// Short, so that two processes that take turns meet the machine in the same state.
  double turn_ms = 10;
  /// Looking for it costs more than a brief case's calls.
  bool may_have_background_work = true;
};

/// For the pass that takes wall times.
Pace wall_pace(const protocol::TimingJob& job, const std::string& case_name, bool on_gpu);

/// For the pass that takes a GPU's device time.
Pace device_pace(const protocol::TimingJob& job, const std::string& case_name);

/// For cases that come in hundreds, and keep the device warm for each other.
constexpr Pace kBriefPace = {3, 12, 0, 0, 2, 4, false};

}  // namespace perfrepro
