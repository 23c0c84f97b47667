#pragma once

#include "ops/profile/profile.hpp"
#include "studies/explain/explain.hpp"

namespace perfrepro {

struct SnippetJob {
  const std::vector<Side>& sides;
  const CompareOptions& options;
  const PrepareOnStacks& prepare;
  /// The settings that the explained case made for itself.
  StringMap of_case;
  /// Whether the workload can tell how its indices repeat.
  bool runs_python = false;
};

/// The settings that tell the sides apart, as lines for a program's opening comment.
Strings remarks_on_settings(const std::vector<Side>& sides);

/// Writes the op as a snippet and runs that on each side. It is kept only if it shows the op's time
/// or the slowdown; otherwise a note says why there is none.
void add_snippet(Explanation& explanation, const SnippetJob& job, const ProfiledOp& op);

}  // namespace perfrepro
