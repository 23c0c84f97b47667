#pragma once

#include "matrix/stack.hpp"

/// Stacks that are a Python with no torch, as for TensorFlow or JAX.
namespace perfrepro {

/// The stack as a plan with an empty LibTorch, or nothing if it is not such a stack. `torch=none`
/// is one, and so is a Python environment that was given by its path. `current` is one if the
/// active Python has TensorFlow or JAX. Call it only where no LibTorch was found.
std::optional<StackPlan> plan_without_torch(const StackSpec& spec);

/// The user's own interpreter. Nothing for `torch=none`, which starts from an empty environment.
std::optional<fs::path> interpreter_without_torch(const StackSpec& spec);

}  // namespace perfrepro
