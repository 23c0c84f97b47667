#include <perfrepro/repro.hpp>

namespace {

/// Lengths from 100 to 700, starting at their median of 400. The count of them is prime, so a step
/// of 371 visits each once, and any few calls are spread evenly over the range.
void transpose_convolve(perfrepro::Test& test, std::int64_t step) {
  const auto longest = test.randn({1, 258, 700});
  const auto weight = test.randn({258, 1, 256});
  test.count_work(/*flops=*/2.0 * 400 * 258 * 256, /*bytes=*/8e5);  // of the mean length
  std::int64_t position = 300;
  test.measure([&] {
    const auto input = longest.narrow(2, 0, 100 + position).contiguous();
    position = (position + step) % 601;
    return at::conv_transpose1d(input, weight, /*bias=*/{}, /*stride=*/64);
  });
}

}  // namespace

PERFREPRO_CASE(same_length, test) { transpose_convolve(test, 0); }
PERFREPRO_CASE(new_length, test) { transpose_convolve(test, 371); }
