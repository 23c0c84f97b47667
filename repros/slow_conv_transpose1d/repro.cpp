#include <perfrepro/repro.hpp>

PERFREPRO_CASE(op, test) {
  std::int64_t calls = 0;
  const auto x1 = test.randn({1, 128, 1382}, 0.0625);
  const auto x2 = test.randn({128, 1, 16}, 0.03125);
  test.measure([&] {
    const auto n = 846 + calls++ * 7919 % 537;
    auto y1 = at::conv_transpose1d(x1.narrow(2, 0, n).contiguous(), x2, c10::nullopt, {8});
    return perfrepro::Tensors{y1};
  });
}
