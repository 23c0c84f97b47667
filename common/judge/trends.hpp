#pragma once

#include <optional>

#include "judge/change_points.hpp"

namespace perfrepro {

/// What has become of a change. Only `unanswered` asks for anything.
enum class ChangeStatus { unanswered, accepted, recovered, faster, other_machine, no_longer_run };

/// For each change of one history: `unanswered`, `accepted`, `recovered` or `faster`. The level at
/// the run `accepted` was accepted, so a drift counts again once it has gone `smallest` beyond it.
std::vector<ChangeStatus> statuses_of(const std::vector<ChangePoint>& changes,
                                      std::optional<std::size_t> accepted, double smallest);

/// As a fraction. Many runs show less than one comparison does, but a CPU's level wanders.
inline double smallest_change(bool on_gpu) { return on_gpu ? 0.03 : 0.05; }

}  // namespace perfrepro
