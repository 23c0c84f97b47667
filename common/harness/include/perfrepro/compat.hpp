#pragma once

/// Every difference between LibTorch releases lives in this header and in torch/compat.cpp.

// Older releases use these without including them, which newer compilers no longer forgive.
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <ATen/ATen.h>

/// For #if. PERFREPRO_TORCH_VERSION is 100 * major + minor.
#define PERFREPRO_TORCH_AT_LEAST(major, minor) (PERFREPRO_TORCH_VERSION >= 100 * (major) + (minor))

namespace perfrepro {

using Tensors = std::vector<at::Tensor>;

/// The gradients of `output` with respect to `inputs`, given `upstream`. The graph is kept, so a
/// case can time the backward pass alone. Needs LibTorch 1.4.
Tensors gradients(const at::Tensor& output, const Tensors& inputs, const at::Tensor& upstream);

}  // namespace perfrepro
