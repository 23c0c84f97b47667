#include <perfrepro/layers.hpp>

namespace {

void project(perfrepro::Test& test) {
  perfrepro::Parameters parameters(test);
  const perfrepro::Linear linear(parameters, 512, 8192);
  parameters.freeze();
  const auto input = test.randn({2048, 512});
  test.measure([&] { return linear(input); });
}

}  // namespace

PERFREPRO_CASE(by_default, test) { project(test); }

PERFREPRO_CASE(with_tf32, test) {
  test.require("matmul.tf32", "on");
  project(test);
}
