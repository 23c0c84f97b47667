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

/// The gradients of a scalar loss. The graph is freed on the way, as in training.
Tensors gradients(const at::Tensor& loss, const Tensors& inputs);

/// targets[i] = targets[i] * scale + addends[i] * factor. On a GPU it takes few launches from
/// LibTorch 2.0 on, as Python's optimisers do.
void scale_and_add(const Tensors& targets, double scale, const Tensors& addends, double factor);

}  // namespace perfrepro
