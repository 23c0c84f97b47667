#include <perfrepro/repro.hpp>

PERFREPRO_CASE(square, test) {
  const auto left = test.randn({512, 512});
  const auto right = test.randn({512, 512});
  test.measure([&] { return at::mm(left, right); });
}
