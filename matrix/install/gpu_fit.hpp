#pragma once

#include <optional>
#include <string>

#include "machine/gpu.hpp"
#include "matrix/install/package.hpp"
#include "model/stack_text.hpp"

namespace perfrepro {

/// Why a build for this CUDA cannot run on this GPU, or nothing if it can.
std::optional<std::string> why_cuda_cannot_run(const Version& cuda, const std::optional<Gpu>& gpu);

/// The same for one of PyTorch's own wheels, which leave out old cards that their CUDA supports.
std::optional<std::string> why_wheel_cannot_run(const Version& torch, const Version& cuda,
                                                const std::optional<Gpu>& gpu);

/// The same for a build of torch that can be installed.
std::optional<std::string> why_package_cannot_run(const Package& torch,
                                                  const std::optional<Gpu>& gpu);

/// The same for a stack, as far as its text tells.
std::optional<std::string> why_stack_cannot_run(const StackSpec& spec,
                                                const std::optional<Gpu>& gpu);

}  // namespace perfrepro
