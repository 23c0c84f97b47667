#pragma once

#include <array>
#include <optional>
#include <perfrepro/training.hpp>

/// An inverted residual block with squeeze and excitation.
class MobileBlock {
 public:
  MobileBlock(perfrepro::Parameters& parameters, std::int64_t inputs, std::int64_t outputs,
              std::int64_t expansion, std::int64_t kernel, std::int64_t stride)
      : wide_(inputs * expansion),
        is_residual_(stride == 1 && inputs == outputs),
        depthwise_(parameters, wide_, wide_, kernel, stride, /*groups=*/wide_),
        squeeze_(parameters, {wide_, inputs / 4}),
        excite_(parameters, {inputs / 4, wide_}),
        project_(parameters, wide_, outputs, 1, 1, 1, /*scale=*/is_residual_ ? 0.1 : 1) {
    if (expansion > 1) expand_.emplace(parameters, inputs, wide_, 1);
  }

  at::Tensor operator()(const at::Tensor& input, bool training) const {
    const auto features =
        at::silu(depthwise_(expand_ ? at::silu((*expand_)(input, training)) : input, training));
    const auto gate =
        at::sigmoid(excite_(at::silu(squeeze_(at::adaptive_avg_pool2d(features, {1, 1})))));
    auto output = project_(features * gate, training);
    return is_residual_ ? output.add_(input) : output;
  }

 private:
  std::int64_t wide_;
  bool is_residual_;
  std::optional<perfrepro::ConvNorm> expand_;
  perfrepro::ConvNorm depthwise_;
  perfrepro::Conv2d squeeze_, excite_;
  perfrepro::ConvNorm project_;
};

/// Without dropout and stochastic depth, whose random draws would leave nothing to check against.
class EfficientNetB4 {
 public:
  explicit EfficientNetB4(perfrepro::Parameters& parameters)
      : stem_(parameters, 3, 48, 3, 2),
        head_(parameters, 448, 1792, 1),
        classes_(parameters, 1792, 1000) {
    struct Stage {
      std::int64_t expansion, kernel, stride, outputs, blocks;
    };
    // B0's stages, 1.4 times as wide and 1.8 times as deep.
    constexpr std::array<Stage, 7> kStages = {{{1, 3, 1, 24, 2},
                                               {6, 3, 2, 32, 4},
                                               {6, 5, 2, 56, 4},
                                               {6, 3, 2, 112, 6},
                                               {6, 5, 1, 160, 6},
                                               {6, 5, 2, 272, 8},
                                               {6, 3, 1, 448, 2}}};
    std::int64_t inputs = 48;
    for (const Stage& stage : kStages) {
      for (std::int64_t block = 0; block < stage.blocks; ++block) {
        blocks_.emplace_back(parameters, inputs, stage.outputs, stage.expansion, stage.kernel,
                             block == 0 ? stage.stride : 1);
        inputs = stage.outputs;
      }
    }
  }

  at::Tensor operator()(const at::Tensor& images, bool training) const {
    auto features = at::silu(stem_(images, training));
    for (const auto& block : blocks_) features = block(features, training);
    return classes_(
        at::adaptive_avg_pool2d(at::silu(head_(features, training)), {1, 1}).flatten(1));
  }

 private:
  perfrepro::ConvNorm stem_, head_;
  std::vector<MobileBlock> blocks_;
  perfrepro::Linear classes_;
};
