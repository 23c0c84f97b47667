#pragma once

#include "model/explanation.hpp"
#include "report/document.hpp"

namespace perfrepro {

/// All of an explanation but its measurements and its summary.
Document blocks_of(const Explanation& explanation);

/// The last line of `explain`: what changed, what is to blame, and what cures it.
std::string summarize(const Explanation& explanation);

}  // namespace perfrepro
