#pragma once

#include "matrix/installation.hpp"

namespace perfrepro {

/// Puts the programs of the Python environment that pip installed perfrepro into on this process's
/// PATH, so that it need not be activated. They come first if it is a virtual or conda environment
/// that has torch, which thereby becomes `current`. Otherwise, as under pipx, they come last.
void use_own_environment(const Installation& installation);

}  // namespace perfrepro
