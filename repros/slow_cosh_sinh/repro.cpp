#include <perfrepro/repro.hpp>

PERFREPRO_CASE(op, test) {
  const auto x1 = test.rand({64, 256, 1}, 0, 1);
  const auto x2 = test.rand({64, 256, 1}, 0, 1);
  test.measure([&] {
    auto y1 = at::cosh(x1);
    auto y2 = at::sinh(x2);
    return perfrepro::Tensors{y1, y2};
  });
}
