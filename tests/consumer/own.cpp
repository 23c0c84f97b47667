#include <perfrepro/repro.hpp>

PERFREPRO_CASE(add, test) {
  const auto input = test.randn({1024});
  test.measure([&] {
    test.phase("<script> & |");
    return input + input;
  });
}

PERFREPRO_CASE(negate, test) {
  const auto input = test.randn({1024});
  test.measure([&] { return -input; });
}
