#include <perfrepro/repro.hpp>

PERFREPRO_CASE(forward, test) {
  const auto input = test.randn({1, 1026, 224});
  const auto weight = test.randn({1026, 1, 1024});
  test.measure([&] { return at::conv_transpose1d(input, weight, /*bias=*/{}, /*stride=*/256); });
}
