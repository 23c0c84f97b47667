#pragma once

#include <random>

#include "measure/measurer.hpp"

namespace perfrepro {

/// Whether the first must go before the second to keep both at the same step of the same case.
bool is_behind(const protocol::Waiting& first, const protocol::Waiting& second);

/// Carries the round that both have begun to its end. Only one process runs at a time, and where
/// both have got equally far, chance picks it. On a GPU they then check their results together.
void measure_in_turns(Measurer& first, Measurer& second, std::mt19937& random);

}  // namespace perfrepro
