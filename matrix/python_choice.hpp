#pragma once

#include <string>

#include "matrix/environment_file.hpp"
#include "matrix/stack.hpp"

namespace perfrepro {

/// The release of Python that a LibTorch's package is built for, such as "3.11"; empty if it has
/// none.
std::string python_of(const LibTorch& libtorch);

/// Where the plan's torch is not for the Python that the stack or its file names, or cannot take
/// the file's conda packages, or is newer than the stack's date, puts another build in its place.
void choose_python(StackPlan& plan, const EnvironmentFile& file, const KnownReleases& known);

/// Gives the releases that name no Python that of the other stack, or else the nearest to the one
/// on PATH that they all have a build for. They stay as they are if there is none.
void share_python(std::vector<StackPlan>& plans, const KnownReleases& known);

/// Minor releases, from that of the python3 on PATH outwards.
Strings pythons_by_nearness();

}  // namespace perfrepro
