#pragma once

#include <random>

#include "model/result.hpp"
#include "studies/measurer.hpp"

namespace perfrepro {

/// Whether the first must go before the second to keep both at the same step of the same case.
bool is_behind(const Place& first, const Place& second);

/// How many times longer than usual the round after `last` should sample: until the noise from turn
/// to turn is small beside the tolerance. That is cheaper than starting more processes.
double next_stretch(const Round& last, const std::vector<ComparedCase>& cases, double tolerance);

/// One round on each of two stacks. Only one process runs at a time, and where both have got
/// equally far, chance picks it. On a GPU they then check their results and leave together.
void measure_in_turns(Measurer& first, Measurer& second, const Round& round, Device device,
                      std::mt19937& random);

}  // namespace perfrepro
