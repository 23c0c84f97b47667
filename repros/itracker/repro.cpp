#include <perfrepro/layers.hpp>
#include <perfrepro/normalization.hpp>

#include <torch/optim/sgd.h>

namespace {

namespace lrn = perfrepro::lrn;
using perfrepro::Conv2d;
using perfrepro::Linear;
using perfrepro::Parameters;

constexpr std::int64_t kTowerFeatures = 9216;

class ImageTower {
 public:
  ImageTower(Parameters& parameters, lrn::Layer normalize)
      : normalize_(normalize),
        first_(parameters, {3, 96, /*kernel=*/11, /*stride=*/4}),
        second_(parameters, {96, 256, /*kernel=*/5, /*stride=*/1, /*padding=*/2, /*groups=*/2}),
        third_(parameters, {256, 384, /*kernel=*/3, /*stride=*/1, /*padding=*/1}),
        fourth_(parameters, {384, 64}) {}

  at::Tensor operator()(const at::Tensor& image) const {
    auto features = normalize_(at::max_pool2d(first_(image).relu_(), {3, 3}, {2, 2}));
    features = normalize_(at::max_pool2d(second_(features).relu_(), {3, 3}, {2, 2}));
    return fourth_(third_(features).relu_()).relu_().flatten(1);
  }

 private:
  lrn::Layer normalize_;
  Conv2d first_, second_, third_, fourth_;
};

class ITracker {
 public:
  ITracker(Parameters& parameters, lrn::Layer normalize)
      : eye_tower_(parameters, normalize),
        face_tower_(parameters, normalize),
        eyes_(parameters, 2 * kTowerFeatures, 128),
        face_in_(parameters, kTowerFeatures, 128),
        face_out_(parameters, 128, 64),
        grid_in_(parameters, 625, 256),
        grid_out_(parameters, 256, 128),
        joined_(parameters, 320, 128),
        gaze_(parameters, 128, 2) {}

  at::Tensor operator()(const at::Tensor& face, const at::Tensor& left_eye,
                        const at::Tensor& right_eye, const at::Tensor& grid) const {
    const auto of_eyes = eyes_(at::cat({eye_tower_(left_eye), eye_tower_(right_eye)}, 1)).relu_();
    const auto of_face = face_out_(face_in_(face_tower_(face)).relu_()).relu_();
    const auto of_grid = grid_out_(grid_in_(grid.flatten(1)).relu_()).relu_();
    return gaze_(joined_(at::cat({of_eyes, of_face, of_grid}, 1)).relu_());
  }

 private:
  ImageTower eye_tower_, face_tower_;
  Linear eyes_, face_in_, face_out_, grid_in_, grid_out_, joined_, gaze_;
};

void train(perfrepro::Test& test, lrn::Layer normalize) {
  test.prefer("cudnn.benchmark", "on");
  test.expect_kinks_from(3);
  Parameters parameters(test);
  const ITracker model(parameters, normalize);
  torch::optim::SGD optimizer(parameters.all(),
                              torch::optim::SGDOptions(1e-4).momentum(0.9).weight_decay(1e-4));

  // Face, left eye, right eye, face grid and gaze, pinned as a data loader would hand them over.
  const std::int64_t batch = test.batch();
  perfrepro::Tensors loaded = {test.randn({batch, 3, 224, 224}), test.randn({batch, 3, 224, 224}),
                               test.randn({batch, 3, 224, 224}), test.rand({batch, 25, 25}),
                               test.randn({batch, 2})};
  const at::Device device = test.options().device();
  for (auto& tensor : loaded) tensor = test.on_gpu() ? tensor.cpu().pin_memory() : tensor;

  test.measure([&] {
    test.phase("copy_to_device");
    perfrepro::Tensors inputs;
    for (const auto& tensor : loaded) inputs.push_back(tensor.to(device, tensor.scalar_type()));
    test.phase("forward");
    const auto gaze = model(inputs[0], inputs[1], inputs[2], inputs[3]);
    test.phase("loss");
    const auto loss = at::mse_loss(gaze, inputs[4]);
    test.phase("accuracy");
    const auto distance = (gaze.detach() - inputs[4]).norm(2, 1).mean();
    test.phase("zero_grad");
    optimizer.zero_grad();
    test.phase("backward");
    loss.backward();
    test.phase("optimizer");
    optimizer.step();
    return parameters.with_gradients({gaze, loss, distance});
  });
}

}  // namespace

PERFREPRO_BATCH_CASE(step, test, 100, 8) {
  lrn::name_cure(test, "step_local_response_norm");
  train(test, lrn::cross_map);
}

PERFREPRO_BATCH_CASE(step_local_response_norm, test, 100, 8) {
  train(test, lrn::local_response_norm);
}
