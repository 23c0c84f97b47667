#pragma once

#include "ops/profile/profile.hpp"

namespace perfrepro {

/// How the values of a tensor of indices repeat themselves. It holds none of them.
struct IndexPattern {
  Sizes shape;
  double distinct = 0;
  /// The fraction of the elements that have the commonest value.
  double commonest_share = 0;
  bool is_sorted = false;

  [[nodiscard]] bool fits(const TensorForm& tensor) const;
  [[nodiscard]] bool differs_from_random(const TensorForm& tensor) const;
  /// Python for random values of this pattern, each under `bound`.
  [[nodiscard]] std::string code(const std::string& shape_tuple, double bound) const;
  /// "its 114,688 indices hold only 1 distinct value".
  [[nodiscard]] std::string text() const;
};

IndexPattern read_index_pattern(const JsonNode& node);

/// Whether the op may have indices whose values matter.
bool may_take_indices(const ProfiledOp& op);

/// Finds the op among what perfrepro_worker/index_patterns.py saw, and returns the patterns that
/// random indices would not have. It completes arguments that PyTorch's profiler left out.
std::vector<IndexPattern> telling_patterns(ProfiledOp& op, const std::vector<JsonNode>& calls);

/// `x[:, index]` as index_select, with that as a line of Python. Nothing for any other op.
std::optional<std::pair<ProfiledOp, std::string>> as_index_select(const ProfiledOp& op);

}  // namespace perfrepro
