#pragma once

#include <string>
#include <vector>

#include "model/explanation.hpp"

namespace perfrepro {

/// A piece of a report that every view can draw. Each of its members may be empty.
struct Block {
  std::string title;
  /// A heading that starts with '>' is of a column of figures.
  Strings headings = {};
  std::vector<Strings> rows = {};
  Strings lines = {};
  std::string python = {};
};

/// All of an explanation but its measurements and its summary.
std::vector<Block> blocks_of(const Explanation& explanation);

/// The same for a terminal, after the measurements.
std::string describe(const Explanation& explanation);

}  // namespace perfrepro
