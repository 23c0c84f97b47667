#pragma once

#include <string>
#include <vector>

#include "model/explanation.hpp"
#include "report/block.hpp"

namespace perfrepro {

/// All of an explanation but its measurements and its summary.
std::vector<Block> blocks_of(const Explanation& explanation);

/// The same for a terminal, after the measurements.
std::string describe(const Explanation& explanation);

}  // namespace perfrepro
