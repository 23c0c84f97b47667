#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <random>

#include "studies/compare.hpp"
#include "tests/fake_machine.hpp"

namespace perfrepro {
namespace {

constexpr int kComparisons = 100;

struct Outcomes {
  std::map<Verdict, int> verdicts;
  double mean_seconds = 0;
  double most_seconds = 0;
};

/// A training script: dear to start, and each process is as a whole lucky or unlucky.
Side script_with_luck(FakeMachine& machine, double step_ms, double spread, std::mt19937& random) {
  Numbers luck(100);
  for (double& factor : luck) factor = std::lognormal_distribution(0.0, spread)(random);
  const FakeCase step{[=](const FakeCall& call) { return step_ms * luck.at(call.process); }};
  auto sampler =
      std::make_shared<FakeSampler>(machine, std::map<std::string, FakeCase>{{"fake/step", step}});
  sampler->start_ms = 2500;
  return side_of(sampler);
}

Outcomes compare_by_default(double ratio, double spread) {
  constexpr double kStepMs = 100;
  std::mt19937 random(1);  // NOLINT(cert-*): seeded, so that the test cannot flicker
  Outcomes outcomes;
  for (int run = 0; run < kComparisons; ++run) {
    FakeMachine machine;
    const Side base = script_with_luck(machine, kStepMs, spread, random);
    const Side candidate = script_with_luck(machine, kStepMs * ratio, spread, random);
    ++outcomes
          .verdicts[compare_side_by_side(base, candidate, {machine.options()}).cases[0].verdict];
    outcomes.mean_seconds += machine.now_ms / 1e3 / kComparisons;
    outcomes.most_seconds = std::max(outcomes.most_seconds, machine.now_ms / 1e3);
  }
  for (const auto& [verdict, count] : outcomes.verdicts)
    std::cout << count << ' ' << name_of(verdict) << ", ";
  std::cout << "in " << outcomes.mean_seconds << " s on average\n";
  return outcomes;
}

TEST(DefaultBudget, DecidesAnUnchangedScriptWhoseProcessesDifferByATenth) {
  Outcomes outcomes = compare_by_default(1, 0.1);
  EXPECT_GE(outcomes.verdicts[Verdict::same], 85);
  EXPECT_LE(outcomes.verdicts[Verdict::slower] + outcomes.verdicts[Verdict::faster], 1);
  EXPECT_LT(outcomes.most_seconds, 500) << "480 s, and the round that had started";
}

TEST(DefaultBudget, ConfirmsASmallSlowdownOfSuchAScript) {
  Outcomes outcomes = compare_by_default(1.15, 0.1);
  EXPECT_GE(outcomes.verdicts[Verdict::slower], 90);
  EXPECT_EQ(outcomes.verdicts[Verdict::same], 0);
}

TEST(DefaultBudget, IsNotExtendedWhereNoiseLeavesNoHope) {
  EXPECT_LT(compare_by_default(1, 0.4).mean_seconds, 140);
}

}  // namespace
}  // namespace perfrepro
