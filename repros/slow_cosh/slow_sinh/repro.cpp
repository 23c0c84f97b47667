#include <perfrepro/repro.hpp>

PERFREPRO_CASE(op, test) {
  const auto x1 = test.rand({16384, 1}, 0, 4).requires_grad_();
  test.measure([&] {
    auto y1 = at::sinh(x1);
    return perfrepro::gradients(y1, {x1}, at::ones_like(y1));
  });
}
