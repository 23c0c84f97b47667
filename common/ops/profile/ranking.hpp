#pragma once

#include "ops/profile/profile.hpp"

namespace perfrepro {

/// One op on two stacks. A side that does not run it has no name and no time.
struct OpPair {
  ProfiledOp base;
  ProfiledOp candidate;

  [[nodiscard]] const ProfiledOp& either() const {
    return candidate.name.empty() ? base : candidate;
  }
};

/// Pairs ops by name and shapes. What is left is paired through renames, and where one release
/// runs as one op what the other runs as several, those are taken together.
std::vector<OpPair> line_up(const Profile& base, const Profile& candidate);

/// What shares are of. It is what the profiles show, unless they miss much of what was measured.
double whole_to_explain(double profiled_ms, double measured_ms);

/// Keeps the pairs that changed in this direction in every process, the largest change first.
/// Each comes with its share of the whole difference, whose measured size is `measured_ms`.
std::vector<std::pair<double, OpPair>> rank_changes(const std::vector<OpPair>& pairs,
                                                    bool got_slower, double measured_ms = 0);

ExplainedOp explain_op(const ProfiledOp& op, double share, bool on_gpu);
ExplainedOp explain_change(const OpPair& pair, double share, bool on_gpu);

/// All kernels or nested ops of the two, with the largest change first.
std::vector<OpPart> compare_parts(const ProfiledOp& base, const ProfiledOp& candidate);

}  // namespace perfrepro
