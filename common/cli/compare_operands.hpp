#pragma once

#include <string>

namespace perfrepro {

/// Whether an operand of `compare` is meant as a saved result. A replay file is JSON too.
bool names_saved_result(const std::string& operand);

}  // namespace perfrepro
