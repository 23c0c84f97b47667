#pragma once

#include "perfrepro/layers.hpp"

/// What the training repros share. Needs LibTorch 1.5.
namespace perfrepro {

class BatchNorm {
 public:
  BatchNorm(Parameters& parameters, std::int64_t channels, double scale = 1)
      : weight_(parameters.keep(parameters.constant(channels, scale))),
        bias_(parameters.keep(parameters.constant(channels, 0))),
        mean_(parameters.constant(channels, 0)),
        variance_(parameters.constant(channels, 1)) {}

  at::Tensor operator()(const at::Tensor& input, bool training) const {
    return at::batch_norm(input, weight_, bias_, mean_, variance_, training, /*momentum=*/0.1,
                          /*eps=*/1e-5, at::globalContext().userEnabledCuDNN());
  }

 private:
  at::Tensor weight_, bias_, mean_, variance_;
};

/// A convolution that keeps the size, but for its stride, and then batch normalisation.
class ConvNorm {
 public:
  /// A small `scale` at the end of a residual branch starts the block near the identity. Otherwise
  /// a deep untrained network magnifies rounding until its gradients cannot be checked.
  ConvNorm(Parameters& parameters, std::int64_t inputs, std::int64_t outputs, std::int64_t kernel,
           std::int64_t stride = 1, std::int64_t groups = 1, double scale = 1)
      : convolution_(parameters, {inputs, outputs, kernel, stride, kernel / 2, groups},
                     Bias::without),
        norm_(parameters, outputs, scale) {}

  at::Tensor operator()(const at::Tensor& input, bool training) const {
    return norm_(convolution_(input), training);
  }

 private:
  Conv2d convolution_;
  BatchNorm norm_;
};

inline at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& labels) {
  return at::nll_loss(at::log_softmax(logits, 1), labels);
}

/// SGD with momentum 0.9. Unlike torch::optim's, it uses the kernels that Python's would.
class Sgd {
 public:
  explicit Sgd(const Parameters& parameters) {
    for (const auto& parameter : parameters.all()) {
      weights_.push_back(parameter.detach());
      velocities_.push_back(at::zeros_like(weights_.back()));
    }
  }

  void step(const Tensors& gradients) const {
    scale_and_add(velocities_, 0.9, gradients, 1);
    scale_and_add(weights_, 1, velocities_, -1e-4);
  }

 private:
  Tensors weights_, velocities_;
};

/// One step with its phases. Returns the loss and the gradients of the weights; a bias before a
/// normalisation has a gradient of zero, of which no relative error can be taken.
template <class Model>
Tensors train_step(Test& test, const Model& model, const Parameters& parameters,
                   const Sgd& optimizer, const at::Tensor& images, const at::Tensor& labels) {
  test.phase("forward");
  Tensors results = {cross_entropy(model(images, /*training=*/true), labels)};
  test.phase("backward");
  const Tensors all = gradients(results[0], parameters.all());
  test.phase("optimizer");
  optimizer.step(all);
  for (const auto& gradient : all) {
    if (gradient.dim() > 1) results.push_back(gradient);
  }
  return results;
}

}  // namespace perfrepro
