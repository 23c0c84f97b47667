// Slowdowns of known size, which these variables choose:
//   EXTRA_PERCENT   every call does this much more work
//   STALL_EVERY     every Nth call does the work of N more, which doubles the total
//   GROWTH_PERCENT  each call does this much of the first call's work more than the one before
// On a CPU, IMAGES sets the length of a call.

#include <algorithm>
#include <cstdlib>

#include <perfrepro/repro.hpp>

namespace {

std::int64_t number_in(const char* variable, std::int64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoll(text);
}

}  // namespace

PERFREPRO_CASE(convolutions, test) {
  const auto units = number_in("IMAGES", 100) * (100 + number_in("EXTRA_PERCENT", 0)) / 100;
  const auto stall_every = number_in("STALL_EVERY", 0);
  const auto growth_percent = number_in("GROWTH_PERCENT", 0);
  // On a CPU a unit is one image of the batch. A GPU's time rises with the batch in steps, so there
  // it is one call of conv2d/forward.
  const auto input =
      test.on_gpu() ? test.randn({10, 64, 128, 128}) : test.randn({units, 16, 16, 16});
  const auto weight = test.on_gpu() ? test.randn({64, 64, 5, 5}) : test.randn({16, 16, 5, 5});
  const auto convolve = [&](std::int64_t count) {
    if (!test.on_gpu())
      return at::conv2d(count == units ? input : input.narrow(0, 0, count), weight);
    for (std::int64_t done = 1; done < count; ++done) at::conv2d(input, weight);
    return at::conv2d(input, weight);
  };
  std::int64_t calls = 0;
  test.measure(
      [&] {
        std::int64_t extra = units * calls++ * growth_percent / 100;
        if (stall_every > 0 && calls % stall_every == 0) extra += units * stall_every;
        for (; extra > 0; extra -= units) convolve(std::min(extra, units));
        return convolve(units);
      },
      [&] { return at::conv2d(input.to(at::kDouble), weight.to(at::kDouble)); });
}
