#include <perfrepro/repro.hpp>

PERFREPRO_CASE(op, test) {
  const auto x1 = test.rand({65536}, 0, 1).as_strided({8, 2, 64, 64}, {8192, 1, 128, 2});
  const auto x2 = test.rand({2}, 0, 0.25).as_strided({2, 1, 1, 2}, {0, 2, 2, 1});
  test.measure([&] {
    auto y1 = at::pad(x1, {11, 11, 0, 0}, "reflect");
    auto y2 = y1.view({-1, 2, 64, 86});
    auto y3 = at::conv2d(y2, x2, c10::nullopt, {1, 1}, at::IntArrayRef{0, 0}, {1, 1}, 2);
    return perfrepro::Tensors{y3};
  });
}
