#pragma once

#include "perfrepro/repro.hpp"

#include <torch/nn/functional/normalization.h>
#include <torch/nn/modules/normalization.h>

/// PyTorch's two local response normalisations, with ITracker's constants. Needs LibTorch 1.5.
namespace perfrepro::lrn {

constexpr std::int64_t kSize = 5;
constexpr double kAlpha = 1e-4;
constexpr double kBeta = 0.75;
constexpr std::int64_t kOffset = 1;

using Layer = at::Tensor (*)(const at::Tensor&);

inline at::Tensor cross_map(const at::Tensor& input) {
  static torch::nn::CrossMapLRN2d module(
      torch::nn::CrossMapLRN2dOptions(kSize).alpha(kAlpha).beta(kBeta).k(kOffset));
  return module->forward(input);
}

/// What torch::nn::LocalResponseNorm runs.
inline at::Tensor local_response_norm(const at::Tensor& input) {
  return torch::nn::functional::local_response_norm(
      input, torch::nn::LocalResponseNormOptions(kSize).alpha(kAlpha).beta(kBeta).k(kOffset));
}

/// For a case of CrossMapLRN2d. `case_name` is its twin with LocalResponseNorm.
inline void name_cure(Test& test, const std::string& case_name) {
  test.known_cure(case_name,
                  "nn.LocalResponseNorm(size, alpha, beta, k)  # in place of nn.CrossMapLRN2d",
                  "the values differ, because CrossMapLRN2d never drops channel 0 from its sliding "
                  "sum: at an alpha of 1e-4, "
                  "by a relative 3e-5 for inputs of unit size and by 2% for inputs 30 times that");
}

}  // namespace perfrepro::lrn
