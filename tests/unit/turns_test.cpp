#include "measure/turns.hpp"

#include "judge/compare_rule.hpp"
#include "measure/schedule.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

TEST(Turns, GoToWhoeverIsBehind) {
  EXPECT_TRUE(is_behind({{"a", "b"}, 2}, {{"a", "b"}, 3}));
  EXPECT_FALSE(is_behind({{"a", "b"}, 3}, {{"a", "b"}, 3}));
  EXPECT_TRUE(is_behind({{"a", "b"}, 9}, {{"b"}, 0}));
  EXPECT_FALSE(is_behind({{"b"}, 0}, {{"a", "b"}, 9}));
  EXPECT_TRUE(is_behind({{"b"}, 9}, {{}, 0}));
  EXPECT_FALSE(is_behind({{}, 0}, {{"b"}, 9}));
}

TEST(Turns, AreSharedOnlyWhereNothingIsTimed) {
  Round round;
  EXPECT_TRUE(may_go_together({{}, 0}, {{}, 0}, round, /*on_gpu=*/true));
  EXPECT_FALSE(may_go_together({{}, 0}, {{}, 0}, round, /*on_gpu=*/false));
  EXPECT_FALSE(may_go_together({{"b"}, 0}, {{"b"}, 0}, round, /*on_gpu=*/true));
  round.sets_up_together = true;
  EXPECT_TRUE(may_go_together({{"b"}, 0}, {{"b"}, 0}, round, /*on_gpu=*/true));
  EXPECT_FALSE(may_go_together({{"b"}, 0}, {{"b"}, 1}, round, /*on_gpu=*/true));
  EXPECT_FALSE(may_go_together({{"a", "b"}, 0}, {{"b"}, 0}, round, /*on_gpu=*/true));
}

TEST(Turns, CancelWhatTheMachineDoesToBothSides) {
  const Numbers speeds = {10, 17, 11, 24, 13, 19};
  Measurement base = measured("a/b", speeds);
  Measurement candidate = base;
  for (std::size_t round = 0; round < speeds.size(); ++round) {
    const double ms = speeds[round];
    base.samples[round].turns_ms = {ms, 2 * ms, ms, 3 * ms};
    candidate.samples[round].turns_ms = {1.2 * ms, 2.4 * ms, 9 * ms};
  }
  const ComparedCase paired = compare_case(base, candidate, {Metric::wall, 0.1, 1, true});
  EXPECT_EQ(paired.verdict, Verdict::slower);
  EXPECT_NEAR(paired.ratio.value().estimate, 1.2, 1e-9);
  EXPECT_EQ(compare_case(base, candidate, {Metric::wall, 0.1, 1, false}).verdict,
            Verdict::inconclusive);
}

TEST(Sampling, GoesOnAsLongAsStartingTookOnceTheFewestRoundsHaveNotDecided) {
  const auto sample_time_factor_after = [](const Numbers& candidate_ms, double round_seconds) {
    Measurement base = measured("a/b", Numbers(candidate_ms.size(), 10));
    Measurement candidate = measured("a/b", candidate_ms);
    base.samples.back().calls = candidate.samples.back().calls = 50;
    const CompareGoal goal{{Metric::wall, 0.1, 1, true}};
    return next_round({compare_case(base, candidate, goal.rule)}, goal,
                      {candidate_ms.size(), 0, {}, round_seconds})
        .value()
        .sample_time_factor;
  };
  EXPECT_DOUBLE_EQ(sample_time_factor_after({12, 8, 10, 10}, 4), 3);
  EXPECT_DOUBLE_EQ(sample_time_factor_after({12, 8, 10, 10}, 1.5), 1);
  EXPECT_DOUBLE_EQ(sample_time_factor_after({12, 8, 10, 10}, 100), 8);
  EXPECT_DOUBLE_EQ(sample_time_factor_after({12, 8, 10}, 4), 1);
}

}  // namespace
}  // namespace perfrepro
