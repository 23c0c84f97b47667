#pragma once

#include <random>

#include "measure/measurer.hpp"

namespace perfrepro {

/// Whether the first must go before the second to keep both at the same step of the same case.
bool is_behind(const protocol::Waiting& first, const protocol::Waiting& second);

/// Whether neither times anything in its next turn, and neither would be in the other's way.
bool may_go_together(const protocol::Waiting& first, const protocol::Waiting& second,
                     const Round& round, bool on_gpu);

/// Carries the round that both have begun to its end. Only one process times at a time, and where
/// both have got equally far, chance picks it.
void measure_in_turns(Measurer& first, Measurer& second, const Round& round, std::mt19937& random);

}  // namespace perfrepro
