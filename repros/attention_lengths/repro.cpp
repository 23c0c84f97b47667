#include <perfrepro/repro.hpp>

namespace {

/// The count of lengths is prime, so none comes again for 2,039 calls.
void attend(perfrepro::Test& test) {
  test.prefer("dtype", "bfloat16");
  const auto longest = test.randn({1, 2304, 16, 64}).transpose(1, 2);
  std::int64_t position = 0;
  at::Tensor tokens;
  test.measure(
      [&] {
        position = (position + 37) % 2039;
        tokens = longest.narrow(2, 0, 256 + position);
        return at::scaled_dot_product_attention(tokens, tokens, tokens, {}, 0, /*is_causal=*/true);
      },
      [&] {  // the fused back ends have no float64
        const auto wide = tokens.to(at::kDouble);
        const auto scores = at::matmul(wide, wide.transpose(2, 3)) / 8;
        const auto future = at::ones_like(scores, at::kBool).triu(1);
        return at::matmul(scores.masked_fill(future, -1e300).softmax(3), wide);
      });
}

}  // namespace

PERFREPRO_CASE(by_default, test) { attend(test); }

PERFREPRO_CASE(flash, test) {
  test.require("sdpa", "flash");
  attend(test);
}
