#include <cmath>

#include "report/reasons.hpp"
#include "report/warnings.hpp"
#include "studies/baseline.hpp"
#include "studies/compare.hpp"
#include "studies/run.hpp"
#include "tests/fake_machine.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

FakeCase steady(double ms) {
  return {[ms](const FakeCall&) { return ms; }};
}

/// Every `period`th call stalls, so that the total is twice that of steady calls.
FakeCase stalling(double ms, int period) {
  return {[=](const FakeCall& call) {
    return (call.index + 1) % period == 0 ? ms * (1 + period) : ms;
  }};
}

class OnAFakeMachine : public InScratchFolder {
 protected:
  std::shared_ptr<FakeSampler> sampler(const FakeCase& only) {
    return std::make_shared<FakeSampler>(machine,
                                         std::map<std::string, FakeCase>{{"fake/step", only}});
  }

  Comparison compare(const std::shared_ptr<FakeSampler>& base,
                     const std::shared_ptr<FakeSampler>& candidate) {
    Comparison comparison = compare_side_by_side(side_of(base), side_of(candidate), options);
    put_into_words(comparison);
    return comparison;
  }

  ComparedCase compare(const FakeCase& base, const FakeCase& candidate) {
    return compare(sampler(base), sampler(candidate)).cases.at(0);
  }

  /// The first run stores the baseline.
  RunCase run(const FakeCase& only) {
    const ThresholdStore store({path("thresholds")});
    RunOptions run_options;
    run_options.measure = options.measure;
    RunResult result = run_sides({side_of(sampler(only))}, store, run_options);
    update_baselines(result, store, Metric::wall);
    put_into_words(result);
    return result.cases.at(0);
  }

  FakeMachine machine;
  CompareOptions options{machine.options()};
};

TEST_F(OnAFakeMachine, EqualCallsAreTheSameAfterFourProcessesOfAHundredCalls) {
  const ComparedCase compared = compare(steady(10), steady(10));
  EXPECT_EQ(compared.verdict, Verdict::same);
  EXPECT_EQ(compared.base.samples.size(), 4U);
  EXPECT_EQ(compared.candidate.calls(), 100);
  EXPECT_THAT(warnings_about(compared), IsEmpty());
}

TEST_F(OnAFakeMachine, AStallThatComesBackIsSlowerWhateverItsPeriod) {
  for (const double ms : {0.5, 3.0, 10.0}) {
    for (const int period : {2, 3, 5, 20, 50, 70, 100}) {
      SCOPED_TRACE(std::to_string(ms) + " ms, every " + std::to_string(period));
      const ComparedCase compared = compare(steady(ms), stalling(ms, period));
      EXPECT_EQ(compared.verdict, Verdict::slower);
      EXPECT_NEAR(compared.ratio.value().estimate, 2, 0.35);
      EXPECT_EQ(compare(stalling(ms, period), stalling(ms, period)).verdict, Verdict::same);
    }
  }
  EXPECT_THAT(warnings_about(compare(steady(1), stalling(1, 5))),
              Contains("on the candidate, some calls stall: the typical call takes 1.00 ms, the "
                       "mean is 2.00 ms and the longest takes 6.00 ms"));
}

TEST_F(OnAFakeMachine, AStallInLongCallsIsSlowerToo) {
  EXPECT_EQ(compare(steady(400), stalling(400, 5)).verdict, Verdict::slower);
}

TEST_F(OnAFakeMachine, RarerStallsAreSeenWithMoreCalls) {
  const ComparedCase usual = compare(steady(10), stalling(10, 500));
  EXPECT_EQ(usual.verdict, Verdict::same);
  EXPECT_THAT(compare(sampler(steady(10)), sampler(stalling(10, 500))).summary,
              EndsWith("not seen: what is rarer than one call in 100"));
  options.measure.effort.calls = 1000;
  EXPECT_EQ(compare(steady(10), stalling(10, 500)).verdict, Verdict::slower);
}

TEST_F(OnAFakeMachine, AStallOfOneProcessIsTheMachines) {
  const FakeCase disturbed{
      [](const FakeCall& call) { return call.process == 1 && call.index % 30 == 0 ? 40 : 2; }};
  EXPECT_EQ(compare(steady(2), disturbed).verdict, Verdict::same);
}

TEST_F(OnAFakeMachine, ACostThatGrowsIsMeasuredForLongerUntilItShows) {
  for (const double share_a_call : {0.01, 0.0005, 0.0002}) {
    const FakeCase growing{[=](const FakeCall& call) { return 1 + share_a_call * call.index; }};
    EXPECT_EQ(compare(steady(1), growing).verdict, Verdict::slower) << share_a_call;
    EXPECT_EQ(compare(growing, growing).verdict, Verdict::same) << share_a_call;
  }
}

TEST_F(OnAFakeMachine, GrowthThatCannotBeFollowedIsNotCalledTheSame) {
  options.measure.effort.calls = 9;
  const ComparedCase growing =
      compare(steady(1000), {[](const FakeCall& call) { return 1000 + 8.0 * call.index; }});
  EXPECT_EQ(growing.verdict, Verdict::inconclusive);
  EXPECT_THAT(growing.reason, StartsWith("on the candidate: its time grows from call to call"));
}

TEST_F(OnAFakeMachine, AOneOffCostIsSaidAndNotCounted) {
  for (const int slow_call : {1, 2, 7, 40, 95}) {
    for (const double ms : {1200.0, 9000.0}) {
      const ComparedCase compared = compare(
          steady(5), {[=](const FakeCall& call) { return call.index == slow_call ? ms : 5; }});
      EXPECT_EQ(compared.verdict, Verdict::same) << slow_call;
      EXPECT_NEAR(compared.candidate.in_most_processes(&Sample::one_off_ms).value_or(0), ms - 5,
                  1e-6)
          << slow_call;
    }
  }
}

TEST_F(OnAFakeMachine, WarmUpGoesOnUntilCallsAreSteady) {
  const ComparedCase compared =
      compare(steady(5), {[](const FakeCall& call) { return call.index < 30 ? 20 : 5; }});
  EXPECT_EQ(compared.verdict, Verdict::same);
  EXPECT_THAT(warnings_about(compared), Contains(HasSubstr("one-off cost of 435 ms")));
}

TEST_F(OnAFakeMachine, AOneOffDoesNotHideStallsBehindIt) {
  const FakeCase both{
      [](const FakeCall& call) { return call.index == 1 ? 3000 : stalling(2, 20).cost(call); }};
  EXPECT_NEAR(compare(steady(2), both).ratio.value().estimate, 2, 0.1);
}

TEST_F(OnAFakeMachine, ALeakIsSaidAndDecidesByMemory) {
  FakeCase leaking = steady(2);
  leaking.leak_mib = 0.125;
  EXPECT_THAT(warnings_about(compare(steady(2), leaking)),
              Contains("on the candidate, memory grows by 128 KiB a call"));
  options.metric = Metric::memory;
  EXPECT_EQ(compare(steady(2), leaking).verdict, Verdict::slower);
  EXPECT_EQ(compare(leaking, leaking).verdict, Verdict::same);
}

TEST_F(OnAFakeMachine, AWaitThatPassesDuringAStopStillCounts) {
  const FakeCase starved{[](const FakeCall& call) { return call.follows_a_stop ? 11 : 20; }, 0,
                         true};
  EXPECT_NEAR(compare(steady(11), starved).ratio.value().estimate, 20.0 / 11, 1e-6);
}

TEST_F(OnAFakeMachine, TurnsCancelADriftingMachine) {
  const auto drifting = [](double ms) {
    return FakeCase{
        [ms](const FakeCall& call) { return ms * (1.5 + 0.5 * std::sin(call.now_ms / 700)); }};
  };
  EXPECT_EQ(compare(drifting(2), drifting(2)).verdict, Verdict::same);
  const ComparedCase slower = compare(drifting(2), drifting(2.5));
  EXPECT_EQ(slower.verdict, Verdict::slower);
  EXPECT_NEAR(slower.ratio.value().estimate, 1.25, 0.02);
}

TEST_F(OnAFakeMachine, AnIntervalIsAsTightAsTheProcessesAgree) {
  const FakeCase close{
      [](const FakeCall& call) { return 6.42 * (1 + 0.004 * (call.process % 3)); }};
  const Interval ratio = compare(steady(1), close).ratio.value();
  EXPECT_LT(ratio.high / ratio.low, 1.15);
}

TEST_F(OnAFakeMachine, KernelsThatSlowDownBehindABusyHostAreJudgedByDeviceTime) {
  const auto launching = [&](double wall_ms, double kernels_ms) {
    FakeCase call = steady(wall_ms);
    call.kernels_ms = kernels_ms;
    return sampler(call);
  };
  const Comparison hidden = compare(launching(10, 1), launching(10, 2));
  EXPECT_EQ(hidden.metric, Metric::device);
  EXPECT_EQ(hidden.cases.at(0).verdict, Verdict::slower);
  EXPECT_NEAR(hidden.cases.at(0).ratio.value().estimate, 2, 1e-6);
  EXPECT_EQ(compare(launching(10, 1), launching(10, 1)).metric, Metric::wall);
  EXPECT_EQ(compare(launching(10, 1), launching(20, 2)).metric, Metric::wall);
}

/// Of the round after six in which the device times of a GPU's kernels were these.
double sample_time_factor_after(double typical_ms, double mean_ms) {
  const auto side = [](double typical, double mean) {
    Measurement measurement{"fake/step"};
    for (int round = 0; round < 6; ++round) {
      Sample& sample = measurement.samples.emplace_back();
      const double bias = 1 + 0.02 * ((round + static_cast<int>(mean)) % 3);
      sample.round = round;
      sample.calls = 2;
      sample.launches = 100;
      sample.figures = {{Metric::wall, typical}, {Metric::device, typical * bias}};
      sample.means = {{Metric::wall, mean}, {Metric::device, mean * bias}};
    }
    return measurement;
  };
  const CompareGoal goal{{Metric::device, 0.005, 1}};
  const ComparedCase compared = compare_case(side(100, 100), side(typical_ms, mean_ms), goal.rule);
  return next_round({compared}, goal, {6, 18, {}, 3}).value().sample_time_factor;
}

TEST(DeviceTimeOnAGpu, IsSampledBrieflyOnlyToConfirmASteadyChange) {
  EXPECT_EQ(sample_time_factor_after(101, 101), 0.25);
  EXPECT_EQ(sample_time_factor_after(100, 101), 1) << "a stall needs all the calls";
  EXPECT_EQ(sample_time_factor_after(99.9, 99.9), 1);
}

TEST_F(OnAFakeMachine, TheBudgetIsNotOverrunByMoreThanARound) {
  const auto wild = [&](int period) {
    return FakeCase{[period](const FakeCall& call) { return call.process / period % 2 * 20 + 10; }};
  };
  EXPECT_EQ(compare(wild(1), wild(2)).verdict, Verdict::inconclusive);
  EXPECT_NEAR(std::exchange(machine.now_ms, 0), 305e3, 5e3);
  options.measure.effort.budget_seconds = 60;
  EXPECT_EQ(compare(wild(1), wild(2)).verdict, Verdict::inconclusive);
  EXPECT_NEAR(machine.now_ms, 65e3, 5e3);
}

TEST_F(OnAFakeMachine, AVastSlowdownIsDecidedAtOnceAndThenSized) {
  const FakeCase wild{[](const FakeCall& call) {
    return std::array{15, 25, 20}.at(call.process % 3);
  }};
  const Interval ratio = compare(steady(1), wild).ratio.value();
  EXPECT_LT(ratio.high / ratio.low, 1.5);
  options.measure.effort.budget_seconds = 10;
  const ComparedCase hurried = compare(steady(1), wild);
  EXPECT_EQ(hurried.base.samples.size(), 3U);
  EXPECT_EQ(hurried.verdict, Verdict::slower);
  EXPECT_DOUBLE_EQ(hurried.ratio.value().low, 5);
}

TEST_F(OnAFakeMachine, AFarSlowerSideIsNotCalledAsOftenAsItsPartner) {
  const ComparedCase compared = compare(steady(10), steady(3000));
  EXPECT_EQ(compared.verdict, Verdict::slower);
  EXPECT_EQ(compared.candidate.calls(), 2);
}

TEST_F(OnAFakeMachine, TooFewProcessesAreSaidToBeSo) {
  options.measure.effort.budget_seconds = 3;
  const ComparedCase compared =
      compare(steady(1), {[](const FakeCall& call) { return 1 + call.process; }});
  EXPECT_EQ(compared.base.samples.size(), 2U);
  EXPECT_THAT(compared.reason, EndsWith("too few processes for an interval"));
  EXPECT_LT(compared.ratio.value().high, 10);
}

TEST_F(OnAFakeMachine, TheLuckOfAFirstProcessNeitherRaisesNorHidesASlowdown) {
  const auto first_differs = [](double first_ms, double ms) {
    return FakeCase{[=](const FakeCall& call) { return call.process == 0 ? first_ms : ms; }};
  };
  EXPECT_EQ(compare(steady(5), first_differs(10, 5)).verdict, Verdict::same);
  EXPECT_EQ(compare(steady(5), first_differs(5, 6)).verdict, Verdict::slower);
}

TEST_F(OnAFakeMachine, ManyCasesAreDecidedHoweverLongARoundTakes) {
  std::map<std::string, FakeCase> before;
  for (int index = 0; index < 124; ++index) before["fake/op" + std::to_string(index)] = steady(200);
  auto after = before;
  after["fake/op7"] = steady(230);
  const Comparison comparison = compare(std::make_shared<FakeSampler>(machine, before),
                                        std::make_shared<FakeSampler>(machine, after));
  for (const auto& compared : comparison.cases)
    EXPECT_EQ(compared.verdict, compared.name() == "fake/op7" ? Verdict::slower : Verdict::same)
        << compared.name();
}

TEST_F(OnAFakeMachine, AFatalCaseKeepsTheSamplesBeforeIt) {
  int first_calls = 0;
  const auto fatal = std::make_shared<FakeSampler>(
      machine, std::map<std::string, FakeCase>{
                   {"fake/a", {[&](const FakeCall& call) {
                      first_calls += call.index == 0 ? 1 : 0;
                      return 1;
                    }}},
                   {"fake/b", {[](const FakeCall&) -> double { throw CannotMeasure("crashed"); }}},
                   {"fake/c", steady(1)}});
  const auto sound = std::make_shared<FakeSampler>(
      machine, std::map<std::string, FakeCase>{
                   {"fake/a", steady(1)}, {"fake/b", steady(1)}, {"fake/c", steady(1)}});
  const Comparison comparison = compare(sound, fatal);
  EXPECT_THAT(verdicts_of(comparison), ElementsAre(Verdict::same, Verdict::error, Verdict::same));
  EXPECT_EQ(first_calls, 4);
}

TEST_F(OnAFakeMachine, ThePoolIsSizedFromAFirstWorker) {
  options.measure = machine.options(16);
  for (const auto& [worker_bytes, expected] :
       std::map<double, int>{{1, 6}, {0.14e12, 4}, {0.3e12, 2}, {0.6e12, 1}}) {
    machine.most_alive = 0;
    const auto large = sampler(steady(1));
    large->worker_bytes = worker_bytes;
    EXPECT_EQ(compare(large, large).cases[0].verdict, Verdict::same);
    EXPECT_EQ(machine.most_alive, expected) << worker_bytes;
  }
}

TEST_F(OnAFakeMachine, NoMoreWorkersLiveThanAreAllowed) {
  options.measure = machine.options(1);
  EXPECT_EQ(compare(steady(1), steady(3)).verdict, Verdict::slower);
  EXPECT_EQ(machine.most_alive, 1);
}

TEST_F(OnAFakeMachine, OneFailedSpareFailsNoCase) {
  options.measure = machine.options(16);
  const auto unlucky = sampler(steady(1));
  unlucky->fails_to_start = [](int process) { return process == 2; };
  EXPECT_EQ(compare(sampler(steady(1)), unlucky).cases[0].verdict, Verdict::same);
  unlucky->fails_to_start = [](int) { return true; };
  EXPECT_EQ(compare(sampler(steady(1)), unlucky).cases[0].reason,
            "on the candidate: while starting: killed from outside");
}

TEST_F(OnAFakeMachine, BuildsMayRunBetweenRoundsAndAFaultWaitsForNothing) {
  compare(steady(1), steady(1));
  EXPECT_EQ(std::exchange(machine.leases, ""), "dqqqqq");
  Side broken{{"fake"}};
  broken.subject.fault = {Verdict::error, "it could not be installed"};
  EXPECT_EQ(compare_side_by_side(side_of(sampler(steady(1))), broken, options).cases.at(0).verdict,
            Verdict::error);
  EXPECT_EQ(machine.leases, "");
}

TEST_F(OnAFakeMachine, ALimitHoldsForTimeOverCalls) {
  EXPECT_EQ(run(steady(1)).verdict, Verdict::unchecked);
  EXPECT_EQ(run(steady(1)).verdict, Verdict::pass);
  const RunCase stalled = run(stalling(1, 20));
  EXPECT_EQ(stalled.verdict, Verdict::regressed);
  EXPECT_THAT(stalled.reason, StartsWith("mean wall time is "));
  EXPECT_EQ(run({[](const FakeCall& call) { return 1 + 0.001 * call.index; }}).verdict,
            Verdict::regressed);
}

TEST_F(OnAFakeMachine, ABaselineAllowsForTheStallsThatItSaw) {
  run(stalling(1, 5));
  EXPECT_EQ(run(stalling(1, 5)).verdict, Verdict::pass);
}

}  // namespace
}  // namespace perfrepro
