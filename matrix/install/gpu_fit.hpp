#pragma once

#include <optional>
#include <string>

#include "machine/gpu.hpp"

namespace perfrepro {

/// Why a build for this CUDA cannot run on this GPU, or nothing if it can.
std::optional<std::string> why_cuda_cannot_run(const Version& cuda, const std::optional<Gpu>& gpu);

}  // namespace perfrepro
