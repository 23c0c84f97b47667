#include <perfrepro/repro.hpp>

namespace {

void multiply(perfrepro::Test& test, bool as_view) {
  test.prefer("dtype", "bfloat16");
  const auto input =
      as_view ? test.randn({1, 2048, 4096}).transpose(0, 1) : test.randn({2048, 1, 4096});
  const auto weight = test.randn({4096, 4096});
  test.measure(
      [&] { return at::matmul(input, weight); },
      [&] {
        return at::mm(input.squeeze(1).to(at::kDouble), weight.to(at::kDouble)).unsqueeze(1);
      });
}

}  // namespace

PERFREPRO_CASE(dense, test) { multiply(test, false); }
PERFREPRO_CASE(transposed_view, test) { multiply(test, true); }
