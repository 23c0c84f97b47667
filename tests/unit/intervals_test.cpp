#include "judge/intervals.hpp"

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

}  // namespace
}  // namespace perfrepro
