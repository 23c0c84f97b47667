#include <perfrepro/repro.hpp>

PERFREPRO_CASE(forward, test) {
  const auto input = test.randn({10, 64, 128, 128});
  const auto weight = test.randn({64, 64, 5, 5});
  test.measure([&] { return at::conv2d(input, weight); });
}

// As reported: ten calls, each drawing its input inside the timed region and keeping its output.
PERFREPRO_BATCH_CASE(reported_loop, test, 10, 1) {
  auto input = test.randn({test.batch(), 64, 128, 128});
  const auto weight = test.randn({64, 64, 5, 5});
  test.measure(
      [&] {
        perfrepro::Tensors outputs;
        for (int call = 0; call < 10; ++call) {
          input = at::randn_like(input);
          outputs.push_back(at::conv2d(input, weight));
        }
        return outputs.back();
      },
      [&] { return at::conv2d(input.to(at::kDouble), weight.to(at::kDouble)); });
}
