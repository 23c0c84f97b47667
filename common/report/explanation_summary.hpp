#pragma once

#include "model/explanation.hpp"

namespace perfrepro {

/// The last line of `explain`: what changed, what is to blame, and what cures it.
std::string summarize(const Explanation& explanation);

}  // namespace perfrepro
