// One case for each way in which a case can go wrong, between two that do not.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <perfrepro/repro.hpp>

PERFREPRO_CASE(before, test) {
  const auto input = test.randn({64});
  test.measure([&] { return input * 2; });
}

PERFREPRO_CASE(crashes, test) {
  test.measure([&] { return test.randn({std::raise(SIGSEGV)}); });
}

/// With FAULTS_PRESS_CTRL_C, it interrupts the command and then refuses to end.
PERFREPRO_CASE(hangs, test) {
  if (std::getenv("FAULTS_PRESS_CTRL_C") != nullptr) {
    std::signal(SIGTERM, SIG_IGN);
    usleep(500000);  // for the command to read what came before
    kill(getppid(), SIGINT);
  }
  test.measure([&] { return test.randn({pause()}); });
}

PERFREPRO_CASE(exhausts_memory, test) {
  test.measure([&] { return at::empty({std::int64_t{1} << 58}, test.options()); });
}

PERFREPRO_CASE(throws, test) {
  test.measure([&] { return at::mm(test.randn({2, 3}), test.randn({2, 3})); });
}

PERFREPRO_CASE(never_measures, test) { test.randn({1}); }

PERFREPRO_CASE(wrong, test) {
  const auto input = test.randn({64});
  test.measure([&] { return input * 1.01; }, [&] { return input.clone(); });
}

PERFREPRO_CASE(wrong_in_float32, test) {
  const auto input = test.randn({64});
  test.measure([&] { return (input + 1e7) - 1e7; });
}

PERFREPRO_CASE(wrong_in_one_element, test) {
  const auto input = test.rand({1 << 20});
  auto output = input.clone();
  output[0] += 0.01;
  test.measure([&] { return output; }, [&] { return input.clone(); });
}

PERFREPRO_CASE(not_a_number, test) {
  const auto input = test.randn({64});
  test.measure([&] { return input.log(); });
}

PERFREPRO_CASE(needs_gpu, test) { test.require_gpu("it says so"); }

PERFREPRO_CASE(after, test) {
  std::puts(R"({"event": "failed", "reason": "printed, not meant"})");
  const auto input = test.randn({64});
  test.measure_unchecked([&] { return at::randn_like(input); }, "it is random");
}
