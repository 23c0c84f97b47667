#include <perfrepro/repro.hpp>

PERFREPRO_CASE(op, test) {
  test.prefer("dtype", "float16");
  const auto x1 = test.randn({2304}, 0.5).as_strided({4, 72, 8}, {8, 32, 1}).requires_grad_();
  const auto x2 = test.randn({2304}, 0.5).as_strided({4, 72, 8}, {8, 32, 1}).requires_grad_();
  const auto x3 = test.randn({6848}, 0.5).as_strided({4, 72, 8}, {8, 96, 1}).requires_grad_();
  const auto x4 = test.randint(2, {1, 72, 72}).to(at::kBool);
  test.measure([&] {
    auto y1 = at::scaled_dot_product_attention(x1, x2, x3, x4);
    return perfrepro::gradients(y1, {x1, x2, x3}, at::ones_like(y1));
  });
}
