#include <perfrepro/repro.hpp>

namespace {

void gather_backward(perfrepro::Test& test, std::int64_t distinct) {
  const auto table = test.randn({3, 40000}).set_requires_grad(true);
  const auto picks = test.randint(distinct, {224, 512});
  const auto picked = table.index({at::indexing::Slice(), picks});
  const auto upstream = test.rand(picked.sizes());
  test.measure([&] { return perfrepro::gradients(picked, {table}, upstream); });
}

}  // namespace

PERFREPRO_CASE(varied, test) { gather_backward(test, 20000); }
PERFREPRO_CASE(repeated, test) { gather_backward(test, 1); }
