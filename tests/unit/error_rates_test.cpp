#include <cmath>
#include <random>

#include "tests/helpers.hpp"
#include "verdict/compare_rule.hpp"
#include "verdict/intervals.hpp"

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
      {"heavy tails",
       [](Generator& random, int) { return 0.05 * std::student_t_distribution<>(1.5)(random); }},
      {"drift",
       [](Generator& random, int order) { return 0.01 * order + Normal(0, 0.02)(random); }},
      {"two modes", [](Generator& random, int) {
         return (random() % 2 == 0 ? 0 : 0.34) + Normal(0, 0.005)(random);
       }}};
  return all;
}

/// Looks after every round and stops at the first verdict, as `perfrepro compare` does.
Verdict simulate_compare(Generator& random, const Noise& noise, double ratio, double tolerance,
                         std::size_t questions, std::size_t rounds = kMostRounds) {
  Numbers base;
  Numbers candidate;
  for (int round = 0; base.size() < rounds; ++round) {
    const int base_first = static_cast<int>(random() % 2);
    base.push_back(std::exp(noise(random, 2 * round + 1 - base_first)));
    candidate.push_back(ratio * std::exp(noise(random, 2 * round + base_first)));
    if (base.size() < kFewestProcesses) continue;
    const Verdict verdict = verdict_on_ratio(ratio_interval(base, candidate, questions), tolerance);
    if (verdict != Verdict::inconclusive) return verdict;
  }
  return Verdict::inconclusive;
}

bool is_alarm(Verdict verdict) { return verdict == Verdict::slower || verdict == Verdict::faster; }

TEST(RankSum, MatchesPublishedCriticalValues) {
  EXPECT_EQ(rank_sum_cutoff(5, 5, 0.025), 2U);
  EXPECT_EQ(rank_sum_cutoff(10, 10, 0.025), 23U);
  EXPECT_EQ(rank_sum_cutoff(20, 20, 0.005), 105U);
  EXPECT_EQ(rank_sum_cutoff(8, 12, 0.025), 22U);
  EXPECT_EQ(rank_sum_cutoff(3, 3, 0.025), std::nullopt);
}

// A tolerance of zero is the hardest case: nothing is ever `same`, so every look is taken.
TEST(ErrorRates, FalseAlarmsStayUnderOneInAHundredRuns) {
  constexpr int kRuns = 1000;
  for (const auto& [name, noise] : noises()) {
    Generator random(1);  // NOLINT(cert-*): seeded, so that the test cannot flicker
    int alarms = 0;
    for (int run = 0; run < kRuns; ++run)
      alarms += is_alarm(simulate_compare(random, noise, 1, 0, 1)) ? 1 : 0;
    EXPECT_LE(alarms, kRuns / 100) << name;
  }
}

TEST(ErrorRates, AHundredCasesShareThatAllowance) {
  constexpr int kRuns = 200;
  Generator random(2);  // NOLINT(cert-*)
  int alarms = 0;
  for (int comparison = 0; comparison < kRuns * 100; ++comparison) {
    alarms +=
        is_alarm(simulate_compare(random, noises().at("a shared CPU"), 1, 0, 100, 20)) ? 1 : 0;
  }
  EXPECT_LE(alarms, kRuns / 100);
}

TEST(ErrorRates, RealSlowdownsAreCaught) {
  Generator random(3);  // NOLINT(cert-*)
  int on_gpu = 0;
  int on_cpu = 0;
  int doubled = 0;
  for (int run = 0; run < 200; ++run) {
    on_gpu +=
        simulate_compare(random, noises().at("a quiet GPU"), 1.02, 0.01, 1, 8) == Verdict::slower
            ? 1
            : 0;
    on_cpu +=
        simulate_compare(random, noises().at("a shared CPU"), 1.25, 0.1, 1, 16) == Verdict::slower
            ? 1
            : 0;
    doubled +=
        simulate_compare(random, noises().at("a quiet GPU"), 2, 0.03, 1, 3) == Verdict::slower ? 1
                                                                                               : 0;
  }
  EXPECT_GE(on_gpu, 190);
  EXPECT_GE(on_cpu, 190);
  EXPECT_EQ(doubled, 200);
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
