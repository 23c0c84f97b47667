// Cases that show a test what the harness did, without depending on how fast anything runs.

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <perfrepro/repro.hpp>

/// Takes PROBE_MIB of memory, which unlike time is the same on a busy machine.
PERFREPRO_CASE(allocate, test) {
  const char* asked = std::getenv("PROBE_MIB");
  const std::int64_t mebibytes = asked == nullptr ? 40 : std::stoi(asked);
  test.measure([&] {
    test.phase("fill");
    const auto block = at::ones({mebibytes << 18}, test.options());
    test.phase("read");
    return block[0].clone();
  });
}

/// Wrong unless the inputs are the values that every stack must get.
PERFREPRO_CASE(inputs, test) {
  test.require("dtype", "float32");
  const auto normal = test.randn({1 << 16});
  const auto uniform = test.rand({4});
  const auto expected = [&](double value) { return at::full({}, value, test.options()); };
  test.measure(
      [&] {
        return perfrepro::Tensors{normal[0], normal.std(), uniform[3]};
      },
      [&] {
        return perfrepro::Tensors{expected(0.854042), expected(0.999082), expected(0.127129)};
      });
}

/// Adds PROBE_MARK to the file PROBE_LOG as each call begins, and a full stop as it ends.
PERFREPRO_CASE(marks, test) {
  const char* log = std::getenv("PROBE_LOG");
  const char* mark = std::getenv("PROBE_MARK");
  if (log == nullptr || mark == nullptr) perfrepro::Test::skip("it has nowhere to write");
  test.measure([&] {
    std::ofstream(log, std::ios::app) << mark;
    usleep(4000);
    std::ofstream(log, std::ios::app) << '.';
    return at::ones({1}, test.options());
  });
}

/// Skips, with what the settings did to it as the reason.
PERFREPRO_BATCH_CASE(settings, test, 8, 2) {
  test.prefer("cudnn.benchmark", "on");
  const auto input = test.randn({test.batch(), 3, 4, 4});
  perfrepro::Test::skip(c10::str(input.scalar_type(), " ", input.strides(), " benchmark ",
                                 at::globalContext().benchmarkCuDNN()));
}
