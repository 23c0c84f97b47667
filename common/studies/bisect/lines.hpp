#pragma once

#include "matrix/axes/axis.hpp"
#include "studies/bisect/line_search.hpp"
#include "studies/bisect/stack_writer.hpp"

/// The rows of stacks that a search goes along.
namespace perfrepro {

/// From the bad side, each stop undoes one more of these changes. With `has_suspect`, the first is
/// tried alone before all else.
Line line_of_changes(const Pair& pair, const Strings& changes, const StackWriter& writer,
                     bool has_suspect);

/// The bad side with each version of one key. The pair's other changes are left free to follow.
Line line_of_versions(const Pair& pair, const Strings& changes, const std::string& key,
                      const Axis& axis, const StackWriter& writer);

}  // namespace perfrepro
