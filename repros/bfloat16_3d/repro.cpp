#include <perfrepro/repro.hpp>

namespace {

void convolve(perfrepro::Test& test, const char* dtype) {
  test.require("dtype", dtype);
  const auto input = test.randn({8, 384, 3, 34, 34});
  const auto weight = test.randn({384, 384, 3, 3, 3});
  test.measure([&] { return at::conv3d(input, weight); });
}

}  // namespace

PERFREPRO_CASE(float32, test) { convolve(test, "float32"); }
PERFREPRO_CASE(bfloat16, test) { convolve(test, "bfloat16"); }
