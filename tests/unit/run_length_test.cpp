#include "workloads/command/run_length.hpp"

#include "tests/unit/made_up_program.hpp"

namespace perfrepro {
namespace {

TEST(Job, IsFollowedOnlyAsFarAsItsPaceChanges) {
  const auto needed = [](double validation, int slow_from) {
    const auto step = [=](int number) { return number < slow_from ? 0.01 : 0.1; };
    const StepSeries series = MadeUpProgram().train({100, 20, 0, 0, validation, step}).series();
    return steps_needed(series, shape_of(series, /*has_ended=*/true), 12, 0.1);
  };
  EXPECT_THAT(needed(0.5, 2000), AllOf(testing::Gt(20), testing::Lt(60))) << "past a validation";
  EXPECT_THAT(needed(0, 600), AllOf(testing::Gt(1000), testing::Lt(1500)));
}

TEST(Job, IsFollowedThroughEachPhaseThatCouldHideASlowdown) {
  const StepSeries series = MadeUpProgram().train({20, 200, 0, 0, 0.1}).series();
  EXPECT_GT(steps_needed(series, shape_of(series, /*has_ended=*/true), 12, 0.1), 200)
      << "validation and saving are 8% of it";
}

TEST(Job, IsFollowedPastStallsThatAnUnsteadyMachineWouldHide) {
  // They add a fifth, and the machine is slow by as much at first.
  const auto step = [](int number) {
    return number % 200 == 0 ? 0.5 : number < 150 ? 0.0124 : 0.01;
  };
  const StepSeries series = MadeUpProgram().train({1, 4000, 0, 0, 0, step}).series();
  EXPECT_GT(steps_needed(series, shape_of(series, /*has_ended=*/true), 12, 0.1), 400);
}

/// The step at which the first process of a job of 0.24 s an epoch is stopped.
int steps_watched(const SharedPlan& plan, bool tells_its_end) {
  for (int steps = 10;; steps += 10) {
    MadeUpProgram program;
    const Timeline timeline = program.train({100000, 10, 0, steps, 0.02}).timeline();
    SeenRun seen{0, &timeline, {}, program.series(), {}, 1, program.now()};
    if (!tells_its_end) seen.series.total_steps = 0;
    if (FirstRunRule{plan, 10, 300}.decide(seen, /*has_cut=*/false).has_enough) return steps;
  }
}

TEST(Job, WithNoKnownEndIsAwaitedIfTheOtherSideEnded) {
  SharedPlan plan;
  EXPECT_EQ(steps_watched(plan, /*tells_its_end=*/false), 110);
  plan.has_ended = true;
  EXPECT_EQ(steps_watched(plan, /*tells_its_end=*/false), 840);
  EXPECT_EQ(steps_watched(plan, /*tells_its_end=*/true), 110);
}

TEST(Job, OfAThirdSideIsWatchedOnlyAsFarAsTheFirstTwoNeeded) {
  SharedPlan plan;
  plan.sides_seen = 1;
  EXPECT_EQ(steps_watched(plan, /*tells_its_end=*/true), 110);
  plan.sides_seen = 2;
  EXPECT_EQ(steps_watched(plan, /*tells_its_end=*/true), 70);
  plan.steps_needed = 90;
  EXPECT_EQ(steps_watched(plan, /*tells_its_end=*/true), 90);
}

TEST(Job, IsFollowedPastAChangeOfPaceOnlyIfItsPartnerLacksIt) {
  EXPECT_TRUE(ratio_holds_early({10, 13}, {11, 14}, 0.1));
  EXPECT_FALSE(ratio_holds_early({10, 11}, {10, 10}, 0.1));
  EXPECT_TRUE(ratio_holds_early({40, 44}, {10, 10}, 0.1));
}

TEST(Job, IsFollowedPastStallsThatComeBack) {
  for (const int period : {150, 250, 400}) {
    const auto stalls = [=](int number) { return number % period == 0 ? 2 : 0.001; };
    const StepSeries series = MadeUpProgram().train({1, 2000, 0, 0, 0, stalls}).series();
    EXPECT_GT(steps_needed(series, shape_of(series, /*has_ended=*/true), 12, 0.1), 2 * period);
  }
}

}  // namespace
}  // namespace perfrepro
