#pragma once

#include <cstdio>
#include <string>

#include "support/text.hpp"

namespace perfrepro {

/// Says what is going on. It goes to standard error; results go to standard output.
inline void progress(const std::string& line) {
  std::fputs((printable(line) + '\n').c_str(), stderr);
}

}  // namespace perfrepro
