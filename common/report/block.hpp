#pragma once

#include "support/text.hpp"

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

}  // namespace perfrepro
