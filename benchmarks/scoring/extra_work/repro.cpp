// A slowdown of known size: 100 units of work, and as many more as EXTRA_PERCENT says.

#include <cstdlib>

#include <perfrepro/repro.hpp>

PERFREPRO_CASE(convolutions, test) {
  const char* extra = std::getenv("EXTRA_PERCENT");
  const int units = 100 + (extra == nullptr ? 0 : std::stoi(extra));
  // On a CPU a unit is one image of the batch. A GPU's time rises with the batch in steps, so there
  // it is one call of conv2d/forward.
  const int calls = test.on_gpu() ? units : 1;
  const auto input =
      test.on_gpu() ? test.randn({10, 64, 128, 128}) : test.randn({units, 16, 16, 16});
  const auto weight = test.on_gpu() ? test.randn({64, 64, 5, 5}) : test.randn({16, 16, 5, 5});
  test.measure(
      [&] {
        for (int done = 1; done < calls; ++done) at::conv2d(input, weight);
        return at::conv2d(input, weight);
      },
      [&] { return at::conv2d(input.to(at::kDouble), weight.to(at::kDouble)); });
}
