#include "tests/fake_sweep.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

// So noisy that a third of the cases look slower at first.
TEST(SweepRates, NoiseAloneConfirmsNothing) {
  FakeSweep fake(150);
  fake.spread = 0.2;
  const Sweep sweep = fake.run([](const auto&, bool) { return 1; });
  const auto went_to_confirming = [](const auto& swept) { return swept.processes > 2; };
  EXPECT_GT(std::count_if(sweep.cases.begin(), sweep.cases.end(), went_to_confirming), 30);
  EXPECT_EQ(sweep.count(SweepVerdict::slower), 0);
}

TEST(SweepRates, NearlyAllSlowdownsOfAHalfAreConfirmed) {
  FakeSweep fake(20);
  fake.spread = 0.05;
  const Sweep sweep = fake.run([](const auto&, bool) { return 1.5; });
  EXPECT_GE(sweep.count(SweepVerdict::slower), 195);
}

TEST(SweepRates, TenTimesTheCasesTakeAboutTenTimesAsLong) {
  const auto milliseconds_for = [](int ops) {
    FakeSweep fake(ops);
    fake.run([](const CorpusCase& one, bool) { return ends_with(one.op.op, "7") ? 2 : 1; });
    return fake.machine.now_ms;
  };
  EXPECT_LT(milliseconds_for(200) / milliseconds_for(20), 11);
}

}  // namespace
}  // namespace perfrepro
