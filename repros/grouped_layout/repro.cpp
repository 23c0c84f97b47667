#include <perfrepro/layers.hpp>

namespace {

void forward_and_backward(perfrepro::Test& test, const char* channels_last) {
  test.prefer("dtype", "float16");
  test.require("channels_last", channels_last);
  perfrepro::Parameters parameters(test);
  const auto input = parameters.keep(test.randn({100, 2048, 14, 14}));
  const perfrepro::Conv2d convolution(
      parameters, {2048, 2048, /*kernel=*/3, /*stride=*/2, /*padding=*/1, /*groups=*/32},
      perfrepro::Bias::without);
  const auto upstream = test.randn({100, 2048, 7, 7});
  test.measure(
      [&] { return perfrepro::gradients(convolution(input), parameters.all(), upstream); });
}

}  // namespace

PERFREPRO_CASE(contiguous, test) { forward_and_backward(test, "off"); }
PERFREPRO_CASE(channels_last, test) { forward_and_backward(test, "on"); }
