#pragma once

#include <string>

#include "matrix/environment_file.hpp"
#include "matrix/stack.hpp"

namespace perfrepro {

/// Where the plan's torch is not for the Python that the stack or its file names, or cannot take
/// the file's conda packages, or is newer than the stack's date, puts another build in its place.
void choose_python(StackPlan& plan, const EnvironmentFile& file, const KnownReleases& known);

/// Gives the releases that name no Python that of the other stack, or else the nearest to the one
/// on PATH that they all have a build for. They stay as they are if there is none.
void share_python(std::vector<StackPlan>& plans, const KnownReleases& known);

/// Minor releases, from that of the python3 on PATH outwards.
Strings pythons_by_nearness();

/// A plan with an empty LibTorch, or nothing if the stack is not a Python with no torch.
/// `torch=none` is one, and so is a Python environment that was given by its path. `current` is one
/// if the active Python has TensorFlow or JAX. Call it only where no LibTorch was found.
std::optional<StackPlan> plan_without_torch(const StackSpec& spec);

/// The user's own interpreter. Nothing for `torch=none`, which starts from an empty environment.
std::optional<fs::path> interpreter_without_torch(const StackSpec& spec);

}  // namespace perfrepro
