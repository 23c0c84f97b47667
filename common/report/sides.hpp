#pragma once

#include "model/result.hpp"

/// The two sides of a comparison in words.
namespace perfrepro {

/// What stands before and after "is 20% slower": {"a/step", "on new"}. Two workloads are each named
/// with as much of their side as tells them apart: {"b/step", "than a/step"}.
std::pair<std::string, std::string> sides_in_words(const Comparison& comparison,
                                                   const ComparedCase& compared);

/// "96% of the difference is in waiting for data: 0.4 ms -> 9.1 ms", for a case whose wall time
/// changed. Empty if it has no phases.
std::string difference_by_phase(const ComparedCase& compared);

/// What the case says of itself, with what both sides say only once.
Strings remarks_of_sides(const ComparedCase& compared);

}  // namespace perfrepro
