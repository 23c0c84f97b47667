// What a run does on hardware that nobody recorded, and when a limit does not apply.

#include <nlohmann/json.hpp>

#include "judge/limit_rule.hpp"
#include "model/files/result_json.hpp"
#include "report/markdown.hpp"
#include "report/reasons.hpp"
#include "report/run_table.hpp"
#include "report/terminal.hpp"
#include "studies/baseline.hpp"
#include "studies/run.hpp"
#include "tests/fake_machine.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class FirstRun : public InScratchFolder {
 protected:
  FirstRun() {
    options_.measure.testbed.measure_peaks = [this](const Environment& /*loaded*/) {
      ++peaks_measured;
      if (flops == 0) throw CannotMeasure("no compiler for PTX");
      return MeasuredPeaks{{{{"float32", flops}}, 1e10, 0, 1e-3, 0, 0}, are_peaks_disturbed};
    };
  }

  void store(const std::string& file, const std::string& entry) {
    write("thresholds/" + file, R"({"format": 1, "thresholds": [)" + entry + "]}");
  }

  /// Its roofline is 1 ms at the usual peak.
  void store_roofline(const std::string& precision = "float32") {
    store(kPortableFile, R"({"case": "fake/step", "limit": 8, "recorded": {"value": 2},
                             "roofline": {"flops": {")" +
                             precision + R"(": 1e8}}})");
  }

  RunResult run(double ms) {
    const FakeCase steady{[ms](const FakeCall& /*call*/) { return ms; }};
    Side side = side_of(std::make_shared<FakeSampler>(
        machine_, std::map<std::string, FakeCase>{{"fake/step", steady}}));
    side.subject.path = write("fake.py", "");
    const ThresholdStore thresholds({path("thresholds")});
    RunResult result = run_sides({side}, thresholds, options_);
    update_baselines(result, thresholds, Metric::wall);
    put_into_words(result);
    return result;
  }

  [[nodiscard]] bool has_baseline() const { return fs::exists(path("cache/baselines")); }

  double flops = 1e11;
  bool are_peaks_disturbed = false;
  int peaks_measured = 0;

 private:
  FakeMachine machine_;
  RunOptions options_{machine_.options(), {}, {}};
};

TEST_F(FirstRun, FailsOverTheRooflineLimitAndStoresNoBaseline) {
  store_roofline();
  const RunResult result = run(30);
  EXPECT_EQ(result.cases.at(0).verdict, Verdict::regressed);
  EXPECT_THAT(result.summary, HasSubstr("30.0x this machine's roofline, where at most 2.00x"));
  EXPECT_FALSE(has_baseline());
}

TEST_F(FirstRun, PassesCoarselyAndTheNextIsJudgedFinely) {
  store_roofline();
  const RunResult first = run(2);
  EXPECT_EQ(first.cases.at(0).verdict, Verdict::pass);
  EXPECT_THAT(describe(first), testing::ContainsRegex("50% +8.00 ms +roofline +4.00x +pass"));
  EXPECT_THAT(first.summary, HasSubstr("catches only a slowdown of 4.00x or more"));
  EXPECT_THAT(describe(run(2)), testing::ContainsRegex("2.80 ms +baseline +1.40x +pass"));
  EXPECT_EQ(run(5).cases.at(0).verdict, Verdict::regressed);
}

TEST_F(FirstRun, WarnsWhenItPassesFarBeyondEveryRecordedMachine) {
  store_roofline();
  EXPECT_THAT(describe(run(7)), HasSubstr("3.50x as far from the roofline"));
}

TEST_F(FirstRun, KeepsThePeaksUnlessTheMachineWasBusy) {
  store_roofline();
  are_peaks_disturbed = true;
  run(2);
  are_peaks_disturbed = false;
  run(2);
  flops = 1e9;
  EXPECT_EQ(run(2).peaks->flops_per_second.at("float32"), 1e11);
  EXPECT_EQ(peaks_measured, 2);
}

TEST_F(FirstRun, SaysWhyARooflineLimitDidNotApply) {
  store_roofline("bfloat16");
  const RunResult result = run(2);
  EXPECT_EQ(result.cases.at(0).verdict, Verdict::unchecked);
  EXPECT_THAT(result.notes, Contains(HasSubstr("in bfloat16 were not applied")));
  fs::remove_all(path("cache"));
  flops = 0;
  EXPECT_THAT(run(2).notes, Contains(HasSubstr("could not be measured: no compiler for PTX")));
}

TEST_F(FirstRun, NamesAMisnamedFileAndStoresNoBaselineInItsPlace) {
  store("limits.json", R"({"case": "fake/step", "limit": 1, "unit": "ms"})");
  EXPECT_THAT(run(9).notes,
              ElementsAre(AllOf(HasSubstr("limits.json"), HasSubstr("rename it to fake.json"))));
  EXPECT_FALSE(has_baseline());
}

TEST_F(FirstRun, NamesTheLimitsOfARenamedFileAndStoresNoBaselineInTheirPlace) {
  store("fake.json", R"({"case": "old/step", "workload": "../old.py", "limit": 1, "unit": "ms"})");
  EXPECT_THAT(run(9).notes, ElementsAre(HasSubstr("old.py, which is gone")));
  EXPECT_FALSE(has_baseline());
  write("old.py", "");
  EXPECT_THAT(run(9).notes, ElementsAre(HasSubstr("a local baseline was stored")));
}

TEST_F(FirstRun, NamesTheLimitsOfOtherHardwareOnlyIfNoneApply) {
  store("nvidia-h200.json", R"({"case": "fake/step", "limit": 1, "unit": "ms"})");
  EXPECT_THAT(run(2).notes, Contains(HasSubstr("because this hardware is fake")));
  EXPECT_TRUE(has_baseline());
  store_roofline();
  EXPECT_THAT(run(2).notes, IsEmpty());
}

TEST_F(FirstRun, RefusesAThresholdsFolderThatCannotBeListed) {
  fs::create_symlink(path("thresholds"), path("thresholds"));
  EXPECT_THAT(complaint_of([&] { run(2); }), HasSubstr("cannot read the thresholds folder"));
}

TEST_F(FirstRun, ASlowBaselineIsTightenedAndThatIsSaid) {
  run(9.1);
  EXPECT_THAT(run(7).notes, IsEmpty());
  EXPECT_THAT(run(3).notes, ElementsAre(HasSubstr("tightened from 9.10 ms to this run's 3.00 ms")));
  EXPECT_EQ(run(9.1).cases.at(0).verdict, Verdict::regressed);
}

TEST_F(FirstRun, ALooseStoredLimitIsPointedOut) {
  store("fake.json",
        R"({"case": "fake/step", "limit": 14, "unit": "ms", "recorded": {"value": 10}})");
  EXPECT_THAT(describe(run(3)), HasSubstr("`perfrepro record` tightens it"));
}

Measurement kept_waiting(const std::string& name, double ms, double share) {
  Measurement measurement = measured(name, {ms, ms, ms});
  for (auto& sample : measurement.samples) sample.kept_waiting = share;
  return measurement;
}

TEST_F(FirstRun, ADisturbedOrUnsteadyFigureIsNotStored) {
  RunResult result =
      unjudged_run({"current", {{{"hardware", "fake"}}, {}, {}}},
                   {kept_waiting("a/busy", 9, 0.6), measured("a/uneven", {3, 9, 9})});
  update_baselines(result, ThresholdStore({path("thresholds")}), Metric::wall);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("a/busy, because the machine was busy"),
                                        HasSubstr("a/uneven, because the processes disagreed")));
  EXPECT_FALSE(has_baseline());
}

/// Each case is held to 20.5 ms.
RunResult judged_run(const std::vector<Measurement>& measurements) {
  RunResult result;
  result.measured = {"current", {{{"hardware", "fake"}}, {}, {}}};
  LimitRule rule{Thresholds(1), {}};
  rule.thresholds[0].limit = 20.5;
  for (const auto& measurement : measurements) {
    rule.thresholds[0].case_name = measurement.name;
    result.cases.push_back(judge_case(measurement, {}, rule));
  }
  put_into_words(result);
  return result;
}

TEST(CouldNotTell, TimeLostToOtherProcessesConfirmsNoRegression) {
  EXPECT_THAT(judged_run({kept_waiting("a/b", 41, 0.5)}).summary,
              AllOf(HasSubstr("undecided"), HasSubstr("other processes kept it from its cores")));
  EXPECT_EQ(judged_run({kept_waiting("a/b", 100, 0.5)}).cases[0].verdict, Verdict::regressed);
}

TEST(CouldNotTell, AnUndecidedCaseOverItsLimitComesFirstInEveryView) {
  Archive archive;
  const RunResult& result = archive.runs.emplace_back(
      judged_run({measured("a/fine", {1, 1, 1}), measured("a/near", {19, 19, 22}),
                  measured("a/over", {19, 34.5, 40})}));
  EXPECT_THAT(result.summary, StartsWith("a/over (and 1 other case) may have regressed"));
  EXPECT_THAT(notes_below_table(result, true), StartsWith("\na/over: inconclusive"));
  EXPECT_EQ(to_json(result).at("cases_without_verdict"), 2);
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              testing::ContainsRegex("Regressions and failures[^#]*a/over[^#]*### No verdict[^#]*"
                                     "a/near"));
}

TEST(CouldNotTell, AnUncheckedCaseIsNotCalledNoRegression) {
  RunResult result = judged_run({measured("a/fine", {1, 1, 1})});
  result.cases.push_back(judge_case(measured("a/free", {1, 1, 1}), {}, {}));
  put_into_words(result);
  EXPECT_THAT(result.summary, StartsWith("a/free went unchecked"));
}

TEST(CouldNotTell, StrictFailsWhenNothingRan) {
  EXPECT_EQ(exit_status({Verdict::skipped}, /*strict=*/false), kExitSkipped);
  EXPECT_EQ(exit_status({Verdict::skipped}, /*strict=*/true), kExitFailed);
  EXPECT_EQ(exit_status({Verdict::skipped, Verdict::pass}, /*strict=*/true), 0);
}

TEST(RunTables, LineUpWhenPrintedAWorkloadAtATime) {
  RunTable table(/*is_short=*/true);
  table.make_room_for("a_long_name/step");
  RunResult result = judged_run({measured("a/b", {1, 1, 1})});
  const Strings first = split(trim(table.new_lines(result)), '\n');
  result.append(judged_run({measured("a_long_name/step", {12, 12, 12})}));
  const std::string second = table.new_lines(result);
  EXPECT_THAT(second, StartsWith("a_long_name/step"));
  EXPECT_EQ(second.find("pass"), first.back().find("pass"));
  EXPECT_EQ(table.new_lines(result), "");
}

}  // namespace
}  // namespace perfrepro
