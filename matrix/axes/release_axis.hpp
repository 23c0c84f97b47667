#pragma once

#include <string>

#include "matrix/stack.hpp"

namespace perfrepro {

/// The releases that lie between two stacks, along the one version in which they differ.
struct ReleaseAxis {
  /// "torch" or "cudnn".
  std::string key;
  /// From GOOD's release to BAD's, both included.
  Strings releases;
  /// Those between that can be had. The others exist, but not from this source.
  Strings installable;
  /// Where they come from, in words for a message.
  std::string source;
  StackParts pattern;

  /// The stack for a release between the ends.
  [[nodiscard]] std::string stack_for(const std::string& release) const;
};

/// Throws BadInput unless the stacks differ in a release and in no setting. It installs nothing.
ReleaseAxis axis_between(const StackPlan& good, const StackPlan& bad,
                         const StackResolver& resolver);

}  // namespace perfrepro
