#include "judge/sequential_test.hpp"

#include <cmath>
#include <random>

#include "judge/independence.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

Verdict verdict_of(const Numbers& ratios, ErrorRates rates = {}) {
  return verdict_on_ratio(Evidence::of_ratios(ratios), 0.1, rates);
}

TEST(SequentialTest, SameNeedsOnlyThatASlowdownIsRuledOut) {
  const Numbers ratios = {0.89, 0.92, 0.95, 0.98};
  EXPECT_LT(Evidence::of_ratios(ratios).interval().low, 1 / 1.1);
  EXPECT_EQ(verdict_of(ratios), Verdict::same);
  EXPECT_EQ(verdict_of(ratios, ErrorRates::strict()), Verdict::inconclusive);
  EXPECT_EQ(verdict_of({0.85, 0.87, 0.9, 0.93}), Verdict::inconclusive) << "it may be faster";
}

TEST(SequentialTest, DoesNotTrustAFewProcessesThatAgree) {
  EXPECT_EQ(verdict_of(Numbers(3, 1)), Verdict::inconclusive);
  EXPECT_EQ(verdict_of(Numbers(4, 1)), Verdict::same);
  EXPECT_EQ(verdict_of(Numbers(2, 9)), Verdict::inconclusive);
  EXPECT_EQ(verdict_of(Numbers(3, 2)), Verdict::slower);
  for (const std::size_t cases : {1, 10, 100}) {
    const ErrorRates rates = ErrorRates{}.shared_by(cases);
    const std::size_t rounds = rounds_to_confirm_change(rates);
    EXPECT_EQ(verdict_of(Numbers(rounds, 1.11), rates), Verdict::slower);
    EXPECT_EQ(verdict_of(Numbers(rounds - 1, 1.11), rates), Verdict::inconclusive);
  }
  EXPECT_EQ(rounds_to_confirm_change({}), 6U);
}

TEST(SequentialTest, SwappingTheSidesInvertsTheInterval) {
  std::mt19937 random(1);  // NOLINT(cert-*): seeded, so that the test cannot flicker
  std::lognormal_distribution draw(0.0, 0.3);
  for (std::size_t count = 1; count < 40; ++count) {
    Numbers base(count);
    Numbers candidate(1 + random() % 20);
    for (Numbers* side : {&base, &candidate})
      std::generate(side->begin(), side->end(), [&] { return draw(random); });
    const Interval ratio = Evidence::of_sides(base, candidate).interval();
    const Interval inverse = Evidence::of_sides(candidate, base).interval();
    EXPECT_NEAR(ratio.low * inverse.high, 1, 1e-9);
    EXPECT_NEAR(ratio.estimate * inverse.estimate, 1, 1e-9);
    EXPECT_LT(ratio.low, ratio.estimate);
    EXPECT_TRUE(std::isfinite(ratio.high));
  }
}

TEST(SequentialTest, SavedForksOfOneProcessCountAsOne) {
  Measurement saved = measured("a/b", {1, 1, 1, 1, 2});
  for (std::size_t index = 0; index < 4; ++index) saved.samples[index].parent = 1;
  const Evidence evidence = evidence_on(saved, Metric::wall, Statistic::typical).value();
  EXPECT_EQ(evidence.processes(), 2U);
  EXPECT_DOUBLE_EQ(evidence.interval().estimate, std::sqrt(2));
}

}  // namespace
}  // namespace perfrepro
