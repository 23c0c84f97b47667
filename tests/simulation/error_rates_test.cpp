#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "judge/compare_rule.hpp"
#include "judge/intervals.hpp"

namespace perfrepro {
namespace {

using Generator = std::mt19937_64;
/// The logarithm of one process's time, given how many processes came before it.
using Noise = std::function<double(Generator&, int)>;

const std::map<std::string, Noise>& noises() {
  using Normal = std::normal_distribution<>;
  static const std::map<std::string, Noise> all = {
      {"a quiet GPU", [](Generator& random, int) { return Normal(0, 0.003)(random); }},
      {"a shared CPU", [](Generator& random, int) { return Normal(0, 0.1)(random); }},
      {"an overloaded CPU", [](Generator& random, int) { return Normal(0, 0.5)(random); }},
      {"heavy tails",
       [](Generator& random, int) { return 0.05 * std::student_t_distribution<>(1.5)(random); }},
      {"drift",
       [](Generator& random, int order) { return 0.01 * order + Normal(0, 0.02)(random); }},
      {"two modes", [](Generator& random, int) {
         return (random() % 2 == 0 ? 0 : 0.34) + Normal(0, 0.005)(random);
       }}};
  return all;
}

struct Trial {
  double ratio = 1;
  double tolerance = 0;
  bool is_paired = false;
  std::size_t cases_tested = 1;
  std::size_t rounds = kMostRounds;
};

/// Looks after every round and stops at the first verdict, as `perfrepro compare` does.
Verdict simulate_compare(Generator& random, const Noise& noise, const Trial& trial) {
  Numbers base;
  Numbers candidate;
  Numbers ratios;
  for (int round = 0; base.size() < trial.rounds; ++round) {
    const int base_first = static_cast<int>(random() % 2);
    base.push_back(std::exp(noise(random, 2 * round + 1 - base_first)));
    candidate.push_back(trial.ratio * std::exp(noise(random, 2 * round + base_first)));
    ratios.push_back(candidate.back() / base.back());
    if (base.size() < kFewestProcesses) continue;
    const RatioEvidence evidence =
        trial.is_paired
            ? RatioEvidence{paired_confidence_interval(ratios),
                            paired_interval(ratios, trial.cases_tested), base.size()}
            : RatioEvidence{confidence_interval(base, candidate),
                            ratio_interval(base, candidate, trial.cases_tested), base.size()};
    const Verdict verdict = evidence.verdict(trial.tolerance);
    if (verdict != Verdict::inconclusive) return verdict;
  }
  return Verdict::inconclusive;
}

std::map<Verdict, int> verdicts_in(int runs, const std::string& noise, const Trial& trial) {
  Generator random(1);  // NOLINT(cert-*): seeded, so that the test cannot flicker
  std::map<Verdict, int> counts;
  for (int run = 0; run < runs; ++run)
    ++counts[simulate_compare(random, noises().at(noise), trial)];
  return counts;
}

int alarms_in(int runs, const std::string& noise, const Trial& trial) {
  auto counts = verdicts_in(runs, noise, trial);
  return counts[Verdict::slower] + counts[Verdict::faster];
}

// A tolerance of zero is the hardest case: nothing is ever `same`, so every look is taken.
void expect_few_alarms(int runs, std::size_t rounds) {
  for (const auto& [name, noise] : noises()) {
    for (const bool is_paired : {false, true}) {
      const int alarms = alarms_in(runs, name, {1, 0, is_paired, 1, rounds});
      EXPECT_LE(alarms, runs / 100) << name << (is_paired ? ", in turns" : "");
    }
  }
}

// A look costs the square of its rounds, and the early ones raise most of the alarms.
TEST(ErrorRates, FalseAlarmsStayUnderOneInAHundredRuns) { expect_few_alarms(1000, 24); }
TEST(ErrorRates, LongSimulationsSayTheSameOfEveryRound) { expect_few_alarms(5000, kMostRounds); }

TEST(ErrorRates, AHundredCasesShareThatAllowance) {
  constexpr int kRuns = 200;
  EXPECT_LE(alarms_in(kRuns * 100, "a shared CPU", {1, 0, false, 100, 16}), kRuns / 100);
  EXPECT_LE(alarms_in(kRuns * 100, "two modes", {1, 0, true, 100, 16}), kRuns / 100);
}

TEST(ErrorRates, RealSlowdownsAreCaught) {
  EXPECT_GE(verdicts_in(200, "a quiet GPU", {1.02, 0.01, false, 1, 6})[Verdict::slower], 190);
  EXPECT_GE(verdicts_in(200, "a shared CPU", {1.25, 0.1, false, 1, 16})[Verdict::slower], 190);
  EXPECT_GE(verdicts_in(200, "a shared CPU", {1.25, 0.1, true, 1, 20})[Verdict::slower], 190);
  EXPECT_EQ(verdicts_in(200, "a quiet GPU", {2, 0.03, false, 1, 3})[Verdict::slower], 200);
}

TEST(ErrorRates, ASlowdownJustPastTheToleranceIsRarelyCalledTheSame) {
  for (const bool is_paired : {false, true}) {
    for (const char* name : {"a quiet GPU", "a shared CPU", "heavy tails", "two modes"})
      EXPECT_LE(verdicts_in(500, name, {1.101, 0.1, is_paired})[Verdict::same], 5) << name;
  }
}

TEST(ErrorRates, AMedianRightAtItsLimitRarelyRegresses) {
  constexpr int kRuns = 2000;
  for (const char* name : {"a shared CPU", "heavy tails"}) {
    Generator random(4);  // NOLINT(cert-*)
    int alarms = 0;
    for (int run = 0; run < kRuns; ++run) {
      Numbers values;
      bool regressed = false;
      while (values.size() < 24 && !regressed) {
        values.push_back(std::exp(noises().at(name)(random, 0)));
        regressed = values.size() >= kFewestProcesses && confirmed_lower_bound(values, 1) > 1;
      }
      alarms += regressed ? 1 : 0;
    }
    EXPECT_LE(alarms, kRuns / 100) << name;
  }
}

}  // namespace
}  // namespace perfrepro
