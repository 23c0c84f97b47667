#pragma once

#include <cmath>

#include "perfrepro/repro.hpp"

namespace perfrepro {

/// A model's weights. Unlike those of torch::nn, they start from the same values on every release.
class Parameters {
 public:
  explicit Parameters(Test& test) : test_(test) {}

  /// Uniform within 1 / sqrt(fan_in), as PyTorch starts its own layers.
  at::Tensor uniform(at::IntArrayRef sizes, std::int64_t fan_in) {
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    return keep(test_.rand(sizes, -bound, bound));
  }

  at::Tensor keep(at::Tensor tensor) {
    tensor.set_requires_grad(true);
    all_.push_back(tensor);
    return tensor;
  }

  /// A vector of one value. It is no parameter until it is kept.
  [[nodiscard]] at::Tensor constant(std::int64_t size, double value) const {
    return at::full({size}, value, test_.options());
  }

  /// For inference: no graph is recorded for these from now on.
  void freeze() {
    for (auto& parameter : all_) parameter.set_requires_grad(false);
  }

  [[nodiscard]] const Tensors& all() const { return all_; }

  [[nodiscard]] std::int64_t count() const {
    std::int64_t elements = 0;
    for (const auto& parameter : all_) elements += parameter.numel();
    return elements;
  }

  /// The results of a training step: `outputs`, then every gradient.
  [[nodiscard]] Tensors with_gradients(Tensors outputs) const {
    for (const auto& parameter : all_) outputs.push_back(parameter.grad());
    return outputs;
  }

 private:
  Test& test_;
  Tensors all_;
};

class Linear {
 public:
  Linear(Parameters& parameters, std::int64_t inputs, std::int64_t outputs)
      : weight_(parameters.uniform({outputs, inputs}, inputs)),
        bias_(parameters.uniform({outputs}, inputs)) {}

  at::Tensor operator()(const at::Tensor& input) const { return at::linear(input, weight_, bias_); }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

struct ConvShape {
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t groups = 1;
};

enum class Bias { with, without };

class Conv2d {
 public:
  Conv2d(Parameters& parameters, const ConvShape& shape, Bias bias = Bias::with) : shape_(shape) {
    const std::int64_t inputs = shape.inputs / shape.groups;
    const std::int64_t fan_in = inputs * shape.kernel * shape.kernel;
    weight_ = parameters.uniform({shape.outputs, inputs, shape.kernel, shape.kernel}, fan_in);
    if (bias == Bias::with) bias_ = parameters.uniform({shape.outputs}, fan_in);
  }

  at::Tensor operator()(const at::Tensor& input) const {
    return at::conv2d(input, weight_, bias_, {shape_.stride, shape_.stride},
                      {shape_.padding, shape_.padding}, {1, 1}, shape_.groups);
  }

 private:
  ConvShape shape_;
  at::Tensor weight_;
  at::Tensor bias_;
};

}  // namespace perfrepro
