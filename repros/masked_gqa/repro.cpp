#include <perfrepro/repro.hpp>

namespace {

/// In float32, which only the efficient back end takes, and that one has no grouped queries.
void attend_with_mask(perfrepro::Test& test, bool repeats_heads) {
  const auto query = test.randn({1, 32, 4096, 64});
  const auto shared = test.randn({1, 8, 4096, 64});
  const auto mask = at::full({4096, 4096}, -INFINITY, test.options()).triu(1);
  test.measure([&] {
    const auto key = repeats_heads ? shared.repeat_interleave(4, 1) : shared;
    return at::scaled_dot_product_attention(query, key, key, mask, 0, /*is_causal=*/false, {},
                                            /*enable_gqa=*/!repeats_heads);
  });
}

}  // namespace

PERFREPRO_CASE(grouped, test) { attend_with_mask(test, false); }
PERFREPRO_CASE(repeated_heads, test) { attend_with_mask(test, true); }
