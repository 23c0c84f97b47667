#pragma once

#include "model/result.hpp"

/// The two sides of a comparison in words.
namespace perfrepro {

/// The short labels of the base's stack and the candidate's. They are alike if the stacks are.
std::pair<std::string, std::string> stack_labels_of(const Comparison& comparison);

/// The base's case and the candidate's, each with as much of its side as tells the two apart.
std::pair<std::string, std::string> names_of_sides(const Comparison& comparison,
                                                   const ComparedCase& compared);

/// "96% of the difference is in waiting for data: 0.4 ms -> 9.1 ms", for a case whose wall time
/// changed. Empty if it has no phases.
std::string difference_by_phase(const ComparedCase& compared);

/// What the case says of itself, with what both sides say only once.
Strings remarks_of_sides(const ComparedCase& compared);

}  // namespace perfrepro
