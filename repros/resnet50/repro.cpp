#include <optional>
#include <perfrepro/training.hpp>

namespace {

using perfrepro::ConvNorm;
using perfrepro::Parameters;

/// With the stride on the 3x3 convolution, as torchvision has it.
class Bottleneck {
 public:
  Bottleneck(Parameters& parameters, std::int64_t inputs, std::int64_t width, std::int64_t stride)
      : reduce_(parameters, inputs, width, 1),
        convolve_(parameters, width, width, 3, stride),
        expand_(parameters, width, 4 * width, 1, 1, 1, /*scale=*/0.1) {
    if (inputs != 4 * width) shortcut_.emplace(parameters, inputs, 4 * width, 1, stride);
  }

  at::Tensor operator()(const at::Tensor& input, bool training) const {
    auto output = expand_(convolve_(reduce_(input, training).relu_(), training).relu_(), training);
    return output.add_(shortcut_ ? (*shortcut_)(input, training) : input).relu_();
  }

 private:
  ConvNorm reduce_, convolve_, expand_;
  std::optional<ConvNorm> shortcut_;
};

class ResNet50 {
 public:
  explicit ResNet50(Parameters& parameters)
      : stem_(parameters, 3, 64, 7, 2), classes_(parameters, 2048, 1000) {
    std::int64_t inputs = 64;
    for (const auto& [width, count] : {std::pair(64L, 3), {128, 4}, {256, 6}, {512, 3}}) {
      for (int block = 0; block < count; ++block) {
        blocks_.emplace_back(parameters, inputs, width, block == 0 && width > 64 ? 2 : 1);
        inputs = 4 * width;
      }
    }
  }

  at::Tensor operator()(const at::Tensor& images, bool training) const {
    auto features = at::max_pool2d(stem_(images, training).relu_(), {3, 3}, {2, 2}, {1, 1});
    for (const auto& block : blocks_) features = block(features, training);
    return classes_(at::adaptive_avg_pool2d(features, {1, 1}).flatten(1));
  }

 private:
  ConvNorm stem_;
  std::vector<Bottleneck> blocks_;
  perfrepro::Linear classes_;
};

}  // namespace

PERFREPRO_BATCH_CASE(train, test, 32, 4) {
  Parameters parameters(test);
  const ResNet50 model(parameters);
  const perfrepro::Sgd optimizer(parameters);
  const auto images = test.randn({test.batch(), 3, 224, 224});
  const auto labels = test.randint(1000, {test.batch()});
  test.count_items(test.batch(), "images");
  test.remark(c10::str(parameters.count(), " parameters"));
  test.expect_kinks_from(1);
  test.measure([&] { return train_step(test, model, parameters, optimizer, images, labels); });
}

PERFREPRO_BATCH_CASE(inference, test, 32, 4) {
  Parameters parameters(test);
  const ResNet50 model(parameters);
  parameters.freeze();
  const auto images = test.randn({test.batch(), 3, 224, 224});
  test.count_items(test.batch(), "images");
  test.measure([&] { return model(images, /*training=*/false); });
}
