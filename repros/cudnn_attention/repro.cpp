#include <perfrepro/repro.hpp>

PERFREPRO_CASE(causal, test) {
  test.prefer("dtype", "bfloat16");
  test.prefer("sdpa", "cudnn");
  const auto query = test.randn({64, 12, 197, 64});
  const auto key = test.randn({64, 12, 197, 64});
  const auto value = test.randn({64, 12, 197, 64});
  test.measure(
      [&] {
        return at::scaled_dot_product_attention(query, key, value, {}, 0, /*is_causal=*/true);
      },
      [&] {  // cuDNN has no float64 attention
        const auto scores =
            at::matmul(query.to(at::kDouble), key.to(at::kDouble).transpose(2, 3)) / 8;
        const auto future = at::ones({197, 197}, scores.options().dtype(at::kBool)).triu(1);
        return at::matmul(scores.masked_fill(future, -1e300).softmax(3), value.to(at::kDouble));
      });
}
