#pragma once

#include <vector>

#include "model/measurement.hpp"

namespace perfrepro {

/// A replay's `total`: each op's figures times its count, for each round that measured them all.
/// Parts that are no summands, or that have a fault, are not in it.
Measurement weighted_sum(const std::string& name, const std::vector<Measurement>& parts);

}  // namespace perfrepro
