#pragma once

#include "ops/profile/profile.hpp"
#include "studies/explain/explain.hpp"

namespace perfrepro {

/// Writes the op as a snippet and runs that on each side, or notes why there is none.
/// `of_case` holds the settings that the explained case made for itself.
void add_snippet(Explanation& explanation, const std::vector<Side>& sides,
                 const CompareOptions& options, const PrepareOnStacks& prepare,
                 const ProfiledOp& op, const StringMap& of_case);

}  // namespace perfrepro
