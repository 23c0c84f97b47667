#include <perfrepro/repro.hpp>

namespace {

void attend(perfrepro::Test& test, at::IntArrayRef shape) {
  test.prefer("dtype", "bfloat16");
  const auto query = test.randn(shape);
  const auto key = test.randn(shape);
  const auto value = test.randn(shape);
  test.measure([&] { return at::scaled_dot_product_attention(query, key, value); });
}

}  // namespace

PERFREPRO_CASE(five_dimensions, test) { attend(test, {2, 4, 16, 196, 32}); }
PERFREPRO_CASE(four_dimensions, test) { attend(test, {8, 16, 196, 32}); }
