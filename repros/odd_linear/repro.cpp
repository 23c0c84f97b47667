#include <perfrepro/repro.hpp>

namespace {

void project(perfrepro::Test& test, std::int64_t width) {
  test.prefer("dtype", "bfloat16");
  const auto rows = test.randn({16, 1 << 20}).repeat({16, 1});
  const auto weight = test.randn({1 << 20, width}).t();
  test.measure([&] { return at::linear(rows, weight); });
}

}  // namespace

PERFREPRO_CASE(width3, test) { project(test, 3); }
PERFREPRO_CASE(width8, test) { project(test, 8); }
