#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/statistics.hpp"

namespace perfrepro {

/// Some values of what a first call returned, for cases that have no reference. They may be a
/// private model's, so they are compared and then dropped: no result file holds them.
struct Outputs {
  struct Tensor {
    std::string shape;
    /// NaN stands for any value that is not finite.
    Numbers values;
    /// Integers, short floats or TF32, in which rounding goes far.
    bool is_coarse = false;
    /// Of the whole tensor, and not only of `values`.
    bool is_finite = true;
  };

  std::vector<Tensor> tensors;
  /// Set if random numbers were drawn. Where two stacks have the same values here, they drew the
  /// same numbers. Empty if that cannot be told.
  std::optional<Numbers> draws;
};

/// How the outputs of two subjects differ.
struct OutputChange {
  /// The first difference that is more than rounding can explain.
  enum class Kind { none, count, shape, not_finite, values };

  /// The largest relative distance between an output and its counterpart.
  double distance = 0;
  Kind kind = Kind::none;
  /// The output that has that difference, and its own distance.
  std::size_t index = 0;
  double its_distance = 0;
};

}  // namespace perfrepro
