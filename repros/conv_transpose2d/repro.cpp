#include <perfrepro/layers.hpp>

namespace {

perfrepro::Conv2d first_layer(perfrepro::Parameters& parameters) {
  return {parameters, {/*inputs=*/3, /*outputs=*/64, /*kernel=*/3, /*stride=*/2}};
}

auto second_layer(perfrepro::Parameters& parameters) {
  const auto weight = parameters.uniform({64, 64, 2, 2}, /*fan_in=*/256);
  return [weight](const at::Tensor& input) {
    return at::conv_transpose2d(input, weight, /*bias=*/{}, /*stride=*/{2, 2});
  };
}

}  // namespace

PERFREPRO_CASE(network, test) {
  perfrepro::Parameters parameters(test);
  const auto convolution = first_layer(parameters);
  const auto transposed = second_layer(parameters);
  const auto input = test.randn({1, 3, 1520, 256});
  test.measure([&] { return transposed(convolution(input)); });
}

PERFREPRO_CASE(convolution, test) {
  perfrepro::Parameters parameters(test);
  const auto convolution = first_layer(parameters);
  const auto input = test.randn({1, 3, 1520, 256});
  test.measure([&] { return convolution(input); });
}

PERFREPRO_CASE(transposed, test) {
  perfrepro::Parameters parameters(test);
  const auto transposed = second_layer(parameters);
  const auto input = test.randn({1, 64, 759, 127});
  test.measure([&] { return transposed(input); });
}
