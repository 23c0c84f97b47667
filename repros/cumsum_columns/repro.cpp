#include <perfrepro/repro.hpp>

namespace {

void scan(perfrepro::Test& test, std::int64_t columns) {
  const auto input = test.rand({1 << 19, columns});
  test.measure([&] { return input.cumsum(0); });
}

}  // namespace

PERFREPRO_CASE(one_column, test) { scan(test, 1); }
PERFREPRO_CASE(two_columns, test) { scan(test, 2); }
