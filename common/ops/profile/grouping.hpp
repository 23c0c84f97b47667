#pragma once

#include "ops/profile/ranking.hpp"

/// One op on many shapes is one finding, unless a shape stands out.
namespace perfrepro {

/// Stands for the shapes of an op that gets others from call to call.
constexpr const char* kChangingShapes = "changing shapes";

/// Joins an op's shapes that only some calls of the case have. The next process may have others.
void join_changing_shapes(std::vector<ProfiledOp>& ops);

/// Joins each op that has three or more shapes, if none of them takes half of its time.
Profile grouped_over_shapes(const Profile& profile);

/// The same for two stacks, by the difference.
std::vector<OpPair> grouped_over_shapes(const std::vector<OpPair>& pairs);

/// Ops that only the candidate runs become part of its compiled region, from which they fell out.
void fold_into_compiled_region(std::vector<OpPair>& pairs);

}  // namespace perfrepro
