#include "judge/intervals.hpp"

#include <cmath>

#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

TEST(RankSum, MatchesPublishedCriticalValues) {
  EXPECT_EQ(rank_sum_cutoff(5, 5, 0.025), 2U);
  EXPECT_EQ(rank_sum_cutoff(10, 10, 0.025), 23U);
  EXPECT_EQ(rank_sum_cutoff(20, 20, 0.005), 105U);
  EXPECT_EQ(rank_sum_cutoff(8, 12, 0.025), 22U);
  EXPECT_EQ(rank_sum_cutoff(3, 3, 0.025), std::nullopt);
}

TEST(SignedRank, MatchesPublishedCriticalValues) {
  EXPECT_EQ(signed_rank_cutoff(10, 0.025), 8U);
  EXPECT_EQ(signed_rank_cutoff(20, 0.025), 52U);
  EXPECT_EQ(signed_rank_cutoff(20, 0.005), 37U);
  EXPECT_EQ(signed_rank_cutoff(5, 0.025), std::nullopt);
}

TEST(Intervals, NarrowAsForeseenWithMoreRounds) {
  const auto width = [](std::size_t count) {
    Numbers ratios;
    // Evenly spaced logarithms, with the same standard deviation for any count.
    const auto size = static_cast<double>(count);
    for (std::size_t round = 0; round < count; ++round)
      ratios.push_back(std::exp(static_cast<double>(round) / std::sqrt(size * (size + 1))));
    const Interval interval = paired_confidence_interval(ratios);
    return std::log(interval.high / interval.low);
  };
  EXPECT_NEAR(width_after_growth(20, 3), width(60) / width(20), 0.01);
  EXPECT_LT(width_after_growth(20, 3), 0.95 / std::sqrt(3)) << "Student's t shrinks too";
}

TEST(Intervals, TheLeastSpreadMatchesTheTableOfChiSquared) {
  EXPECT_NEAR(least_share_of_spread(11), std::sqrt(10 / 18.307), 1e-4);
  EXPECT_NEAR(least_share_of_spread(31), std::sqrt(30 / 43.773), 1e-4);
}

}  // namespace
}  // namespace perfrepro
