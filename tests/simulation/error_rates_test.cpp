#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <iostream>
#include <random>

#include "studies/compare.hpp"
#include "tests/fake_machine.hpp"

namespace perfrepro {
namespace {

using Generator = std::mt19937_64;
/// The logarithm of one process's bias, given how many processes came before it on either side.
using Noise = std::function<double(Generator&, int)>;

const std::map<std::string, Noise>& noises() {
  using Normal = std::normal_distribution<>;
  static const std::map<std::string, Noise> all = {
      {"a quiet GPU", [](Generator& random, int) { return Normal(0, 0.003)(random); }},
      {"a shared CPU", [](Generator& random, int) { return Normal(0, 0.07)(random); }},
      {"variation at import", [](Generator& random, int) { return Normal(0, 0.12)(random); }},
      {"heavy tails",
       [](Generator& random, int) { return 0.03 * std::student_t_distribution<>(1.5)(random); }},
      {"drift",
       [](Generator& random, int order) { return 0.01 * order + Normal(0, 0.02)(random); }},
      {"two modes", [](Generator& random, int) {
         return (random() % 2 == 0 ? 0 : 0.2) + Normal(0, 0.005)(random);
       }}};
  return all;
}

struct Trial {
  double ratio = 1;
  int cases = 1;
  ErrorRates rates = {};
  double tolerance = 0.1;
};

struct Decision {
  Verdict verdict;
  Interval ratio;
};
using Simulation = std::function<std::vector<Decision>(Generator&, const Noise&, const Trial&)>;

/// Looks after every round, and stops at the first verdict.
std::vector<Decision> test_alone(Generator& random, const Noise& noise, const Trial& trial) {
  std::vector<Decision> outcomes(trial.cases, {Verdict::inconclusive, {}});
  for (auto& [verdict, interval] : outcomes) {
    Numbers ratios;
    for (int order = 0; verdict == Verdict::inconclusive && ratios.size() < kMostRounds;
         order += 2) {
      const int base_first = static_cast<int>(random() % 2);
      const double base = noise(random, order + 1 - base_first);
      ratios.push_back(trial.ratio * std::exp(noise(random, order + base_first) - base));
      verdict = verdict_on_ratio(Evidence::of_ratios(ratios), trial.tolerance,
                                 trial.rates.shared_by(trial.cases));
    }
    interval = Evidence::of_ratios(ratios).interval();
  }
  return outcomes;
}

/// With the real workers' sampling, turns, schedule and rules, on a made-up clock.
std::vector<Decision> whole_loop(Generator& random, const Noise& noise, const Trial& trial) {
  FakeMachine machine;
  int processes = 0;
  const auto side_taking = [&](double ms) {
    std::map<std::string, FakeCase> cases;
    for (int index = 0; index < trial.cases; ++index) {
      cases["fake/" + std::to_string(index)] = {[&, ms, bias = 0.0](const FakeCall& call) mutable {
        if (call.index == 0) bias = noise(random, processes++ / trial.cases);
        return ms * std::exp(bias);
      }};
    }
    return side_of(std::make_shared<FakeSampler>(machine, cases));
  };
  CompareOptions options{machine.options(), Metric::wall, trial.tolerance};
  options.measure.testbed.seed = static_cast<unsigned>(random());
  options.measure.effort = {INFINITY, 0, trial.rates};
  // Long calls, so that a process makes few.
  const Comparison comparison =
      compare_side_by_side(side_taking(3000), side_taking(3000 * trial.ratio), options);
  std::vector<Decision> outcomes;
  for (const auto& compared : comparison.cases)
    outcomes.push_back({compared.verdict, compared.ratio.value()});
  return outcomes;
}

/// Shares of the runs. One with many cases counts if any of them does.
struct Shares {
  double changed = 0;
  double same = 0;
  double outside_interval = 0;
};

Shares simulate(const Simulation& simulation, int runs, const std::string& noise,
                const Trial& trial) {
  Generator random(1);  // NOLINT(cert-*): seeded, so that the test cannot flicker
  Shares shares;
  for (int run = 0; run < runs; ++run) {
    const std::vector<Decision> outcomes = simulation(random, noises().at(noise), trial);
    const auto count = [&](const std::function<bool(const Decision&)>& holds) {
      return std::any_of(outcomes.begin(), outcomes.end(), holds) ? 1.0 / runs : 0;
    };
    shares.changed += count([](const Decision& one) {
      return one.verdict == Verdict::slower || one.verdict == Verdict::faster;
    });
    shares.same += count([](const Decision& one) { return one.verdict == Verdict::same; });
    shares.outside_interval += count([&](const Decision& one) {
      return one.ratio.low > trial.ratio || one.ratio.high < trial.ratio;
    });
  }
  std::cout << noise << ", " << trial.ratio << "x, " << trial.cases << " cases, miss "
            << trial.rates.miss << ": changed " << shares.changed << ", same " << shares.same
            << ", outside " << shares.outside_interval << '\n';
  return shares;
}

void expect_stated_rates(const Simulation& simulation, int runs, const std::string& noise) {
  SCOPED_TRACE(noise);
  const auto shares_of = [&](const Trial& trial) {
    const Shares shares = simulate(simulation, runs, noise, trial);
    EXPECT_LT(shares.outside_interval, 0.05) << trial.ratio;
    return shares;
  };
  const Shares unchanged = shares_of({1});
  EXPECT_LT(unchanged.changed, 0.01);
  EXPECT_GT(unchanged.same, 0.95);
  EXPECT_LT(shares_of({1.1}).same, 0.10);
  const Shares twice = shares_of({1.2});
  EXPECT_LT(twice.same, 0.01);
  EXPECT_GT(twice.changed, 0.95);
  EXPECT_EQ(shares_of({4}).same, 0);
}

TEST(ErrorRates, HoldForTheTestAlone) {
  for (const auto& [name, noise] : noises()) expect_stated_rates(test_alone, 2000, name);
}

TEST(ErrorRates, HoldThroughTheRealLoop) {
  for (const char* name : {"heavy tails", "two modes"}) expect_stated_rates(whole_loop, 400, name);
}

TEST(ErrorRates, LongSimulationsOfTheRealLoopSayTheSame) {
  for (const auto& [name, noise] : noises()) expect_stated_rates(whole_loop, 2000, name);
  for (const char* name : {"a shared CPU", "two modes"})
    EXPECT_LT(simulate(whole_loop, 400, name, {1, 100}).changed, 0.01) << name;
}

TEST(ErrorRates, StrictMissesUnderOneInAHundredAtTheTolerance) {
  for (const auto& [name, noise] : noises())
    EXPECT_LT(simulate(test_alone, 2000, name, {1.1, 1, ErrorRates::strict()}).same, 0.01) << name;
}

// Nothing is ever `same`, so every look is taken.
TEST(ErrorRates, FalseAlarmsHoldWithNoTolerance) {
  for (const auto& [name, noise] : noises())
    EXPECT_LT(simulate(test_alone, 1000, name, {1, 1, {}, 0}).changed, 0.01) << name;
}

TEST(ErrorRates, AHundredCasesShareTheFalseAlarms) {
  for (const char* name : {"a shared CPU", "two modes"})
    EXPECT_LT(simulate(test_alone, 500, name, {1, 100}).changed, 0.01) << name;
}

TEST(ErrorRates, HoldForAFigureRightAtItsLimit) {
  constexpr int kRuns = 2000;
  for (const char* name : {"a quiet GPU", "a shared CPU", "heavy tails"}) {
    Generator random(4);  // NOLINT(cert-*)
    std::map<Verdict, int> verdicts;
    for (int run = 0; run < kRuns; ++run) {
      Numbers values;
      Verdict verdict = Verdict::inconclusive;
      while (verdict == Verdict::inconclusive && values.size() < kMostRounds) {
        values.push_back(std::exp(noises().at(name)(random, 0)));
        verdict = verdict_on_limit(Evidence::of_values(values), 1, {});
      }
      ++verdicts[verdict];
    }
    EXPECT_LT(verdicts[Verdict::regressed], kRuns / 100) << name;
    EXPECT_LT(verdicts[Verdict::pass], kRuns / 10) << name;
  }
}

}  // namespace
}  // namespace perfrepro
