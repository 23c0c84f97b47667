#pragma once

#include <string>

#include "matrix/environment_file.hpp"
#include "matrix/stack.hpp"

namespace perfrepro {

/// The release of Python that a LibTorch's package is built for, such as "3.11"; empty if it has
/// none.
std::string python_of(const LibTorch& libtorch);

/// Where the plan's torch is not for the Python that the stack or its file names, or cannot take
/// the file's conda packages, puts another build of the same release in its place.
void choose_python(StackPlan& plan, const EnvironmentFile& file, const KnownReleases& known);

}  // namespace perfrepro
