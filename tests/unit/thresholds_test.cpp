#include "judge/limit_rule.hpp"
#include "judge/recording.hpp"
#include "model/files/threshold_store.hpp"
#include "model/stack_text.hpp"
#include "report/terminal.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class ThresholdFiles : public InScratchFolder {
 protected:
  fs::path with_entry(const std::string& entry, const std::string& name = "card.json") {
    return write("thresholds/" + name, "{\"format\": 1,\n \"thresholds\": [\n" + entry + "]}");
  }
};

TEST_F(ThresholdFiles, EachMistakeGetsItsLineAndCause) {
  const StringMap expected = {
      {R"({"case": "a/b", "limt": 1, "unit": "ms"})", "unknown key 'limt'; did you mean 'limit'?"},
      {R"({"case": "a/b", "limit": "1", "unit": "ms"})", "expected a number"},
      {R"({"case": "a/b", "limit": 0, "unit": "ms"})", "expected a number above zero"},
      {R"({"case": "a/b", "limit": 1})", "'unit' is missing"},
      {R"({"case": "a/b", "limit": 1, "unit": "MiB"})", "unknown unit 'MiB'"},
      {R"({"case": "a/b", "limit": 1, "limit": 2, "unit": "ms"})",
       "the key 'limit' is given twice"},
      {R"({"case": "a", "limit": 1, "unit": "ms"})", "'a' is not a case"},
      {R"({"case": "a/b", "metric": "wal", "limit": 1, "unit": "ms"})",
       "unknown metric 'wal'; did you mean 'wall'?"},
      {R"({"case": "a/b", "relative_to": "c/d", "limit": 1})",
       "'relative_to' must be another case of the same repro"},
      {R"({"case": "a/b", "limit": 1, "unit": "s"}, {"case": "a/b", "limit": 2, "unit": "s"})",
       "a/b already has this threshold"},
      {R"({"case": "a/b", "limit": 1, "unit": "s", "exceptions": [{"stack": "trch=2", "limit": 2, "reason": ""}]})",
       "unknown stack key 'trch'"}};
  for (const auto& entry : expected) {
    EXPECT_THAT(complaint_of([&] { read_thresholds(with_entry(entry.first)); }),
                HasSubstr("card.json:3: " + entry.second));
  }
}

TEST_F(ThresholdFiles, ALatencyIsNotPortable) {
  const auto file = with_entry(R"({"case": "a/b", "limit": 1, "unit": "ms"})", kPortableFile);
  EXPECT_THAT(complaint_of([&] { read_thresholds(file); }), HasSubstr("needs 'relative_to'"));
}

TEST_F(ThresholdFiles, EachMistakeInARooflineLimitGetsItsCause) {
  const StringMap expected = {
      {R"("roofline": {})", "work needs 'flops', 'bytes' or 'ops'"},
      {R"("roofline": {"flop": 1})", "unknown key 'flop'; did you mean 'flops'?"},
      {R"("roofline": {"flops": {"fp32": 1}})", "unknown key 'fp32'"},
      {R"("roofline": {"bytes": -1})", "'bytes' cannot be negative"},
      {R"("roofline": {"ops": 1}, "unit": "ms")", "a roofline limit has no 'unit'"},
      {R"("roofline": {"ops": 1}, "metric": "memory")", "a roofline limit is on 'wall'"}};
  for (const auto& entry : expected) {
    const auto file =
        with_entry(R"({"case": "a/b", "limit": 9, )" + entry.first + "}", kPortableFile);
    EXPECT_THAT(complaint_of([&] { read_thresholds(file); }), HasSubstr(":3: " + entry.second));
  }
}

TEST_F(ThresholdFiles, ANewerFormatIsNamedAsSuch) {
  const auto file = write("new.json", R"({"format": 2, "later": 1})");
  EXPECT_THAT(complaint_of([&] { read_thresholds(file); }), HasSubstr("newer perfrepro"));
}

TEST_F(ThresholdFiles, AByteOrderMarkAndCrlfChangeNothing) {
  const std::string text = read_file(with_entry(R"({"case": "a/b", "limit": 250, "unit": "us"})"));
  const auto saved_on_windows =
      write("windows.json", "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n"));
  EXPECT_DOUBLE_EQ(read_thresholds(saved_on_windows).at(0).limit, 0.25);
}

TEST_F(ThresholdFiles, RewritingLosesNothing) {
  const auto file = with_entry(R"({"case": "a/b", "limit": 250, "unit": "us", "note": "mine",
      "known": {"fixed_below": 20, "reason": "slow"}, "recorded": {"value": 200},
      "exceptions": [{"stack": "torch=2.3", "limit": 900, "reason": "a bug"}],
      "accepted": [{"date": "2026-01-01", "old_limit": 100, "new_limit": 250, "reason": "worth it"}]})");
  write_thresholds(file, read_thresholds(file));
  EXPECT_THAT(read_file(file),
              AllOf(HasSubstr("\"limit\": 250"), HasSubstr("\"us\""), HasSubstr("mine"),
                    HasSubstr("\"fixed_below\": 20"), HasSubstr("\"limit\": 900"),
                    HasSubstr("\"old_limit\": 100"), HasSubstr("worth it")));
}

TEST_F(ThresholdFiles, OnlyThisHardwareAndDeviceApply) {
  with_entry(R"({"case": "a/here", "limit": 1, "unit": "ms"})");
  with_entry(R"({"case": "a/elsewhere", "limit": 1, "unit": "ms"})", "other-card.json");
  with_entry(R"({"case": "a/gpu", "relative_to": "a/b", "device": "cuda", "limit": 1},
                {"case": "a/cpu", "relative_to": "a/b", "device": "cpu", "limit": 1})",
             kPortableFile);
  Strings names;
  const Environment environment{{{"hardware", "card"}, {"device", "cuda"}}, {}, {}};
  for (const auto& threshold : ThresholdStore({path("thresholds")}).in_force("a", "", environment))
    names.push_back(threshold.case_name);
  EXPECT_THAT(names, ElementsAre("a/here", "a/gpu"));
}

class Limits : public testing::Test {
 protected:
  Limits() {
    threshold().case_name = "a/b";
    threshold().limit = 10;
  }
  Threshold& threshold() { return rule_.thresholds[0]; }
  Verdict verdict_on(const Numbers& wall, const std::vector<Measurement>& others = {}) {
    return judge_case(measured("a/b", wall), others, rule_).verdict;
  }

 private:
  LimitRule rule_{Thresholds(1), {"current", {{{"torch", "2.3.1"}}, {}, {}}}};
};

TEST_F(Limits, ThreeProcessesUnderItPass) {
  EXPECT_EQ(verdict_on({7, 7.5, 6.5}), Verdict::pass);
  EXPECT_EQ(verdict_on({9, 9.9, 8}), Verdict::inconclusive) << "they do not rule the limit out";
  EXPECT_EQ(verdict_on({1, 1}), Verdict::inconclusive);
}

TEST_F(Limits, OneSlowProcessIsOutvotedNotBelieved) {
  EXPECT_EQ(verdict_on({9, 30, 9}), Verdict::inconclusive);
  EXPECT_EQ(verdict_on({9, 30, 9, 9, 9, 9, 9, 9}), Verdict::pass);
}

TEST_F(Limits, ASmallRegressionNeedsMoreProcessesThanALargeOne) {
  EXPECT_EQ(verdict_on({20, 20.1, 20.2}), Verdict::regressed);
  EXPECT_EQ(verdict_on(Numbers(12, 10.2)), Verdict::inconclusive);
  EXPECT_EQ(verdict_on(Numbers(13, 10.2)), Verdict::regressed);
}

TEST_F(Limits, AKnownSlowdownCanWorsenOrBeFixed) {
  threshold().known = {2, "why"};
  EXPECT_EQ(verdict_on({8, 8, 8}), Verdict::known);
  EXPECT_EQ(verdict_on({1, 1, 1}), Verdict::fixed);
  EXPECT_EQ(verdict_on({30, 30, 30}), Verdict::regressed);
}

TEST_F(Limits, AnExceptionHoldsOnlyForItsStack) {
  threshold().exceptions = {{"torch=2.3", 50, "a bug"}};
  EXPECT_EQ(verdict_on({40, 40, 40}), Verdict::known);
  EXPECT_EQ(verdict_on({5, 5, 5}), Verdict::fixed);
  threshold().exceptions[0].stack = "torch=2.2";
  EXPECT_EQ(verdict_on({40, 40, 40}), Verdict::regressed);
}

TEST_F(Limits, ARatioIsTakenWithinEachProcess) {
  threshold().relative_to = "a/c";
  EXPECT_EQ(verdict_on({9, 90, 900}, {measured("a/c", {1, 10, 100})}), Verdict::pass);
  EXPECT_EQ(verdict_on({9, 90, 900}), Verdict::unchecked);
}

RunResult gpu_result(double wall, double device, double launches) {
  RunResult result;
  result.provenance.started = "2026-01-02T03:04:05Z";
  result.measured = {"current,cudnn.tf32=off", {{{"device", "cuda"}, {"torch", "2.11.0"}}, {}, {}}};
  result.cases.push_back({measured("a/b", {wall, wall, wall})});
  result.cases[0].measurement.samples[0].figures[Metric::device] = device;
  result.cases[0].measurement.samples[0].launches = launches;
  return result;
}

TEST(Recording, GivesTheHostsShareMoreMarginThanTheCards) {
  Thresholds thresholds;
  record_limits(thresholds, gpu_result(2.2, 2, 1), {"a/b"}, {});
  EXPECT_NEAR(thresholds.at(0).limit, 2 * 1.15 + 0.2 * 2, 0.011);
  EXPECT_EQ(thresholds.at(0).recorded->date, "2026-01-02");
}

TEST(Recording, LimitsDeviceTimeTooWhereASlowerHostWouldFallBehind) {
  RunResult result = gpu_result(65, 55, 1500);
  for (auto& sample : result.cases[0].measurement.samples) {
    sample.figures[Metric::device] = 55;
    sample.launching_ms = 58;
  }
  Thresholds shared;
  record_limits(shared, result, {"a/b"}, {});
  ASSERT_EQ(shared.size(), 2U);
  EXPECT_DOUBLE_EQ(shared[0].limit, 116);
  EXPECT_EQ(shared[1].metric, Metric::device);
  EXPECT_DOUBLE_EQ(shared[1].limit, 63.3);

  RecordRequest on_this_host;
  on_this_host.is_local = true;
  Thresholds local;
  record_limits(local, result, {"a/b"}, on_this_host);
  ASSERT_EQ(local.size(), 1U);
  EXPECT_DOUBLE_EQ(local[0].limit, 83.3);
}

TEST(Recording, LeavesOutLaunchBoundAndWrongCases) {
  Thresholds thresholds;
  EXPECT_THAT(describe(record_limits(thresholds, gpu_result(300, 60, 30000), {"a/b"}, {})),
              HasSubstr("launch-bound"));
  RunResult wrong = gpu_result(1, 1, 1);
  wrong.cases[0].measurement.fault = {Verdict::wrong, "off"};
  EXPECT_THAT(describe(record_limits(thresholds, wrong, {"a/b"}, {})),
              HasSubstr("not recorded: wrong: off"));
  EXPECT_THAT(thresholds, IsEmpty());
}

TEST(Recording, NamesAnExceptionByWhatWasLoaded) {
  Thresholds thresholds;
  record_limits(thresholds, gpu_result(1, 1, 1), {"a/b"}, {});
  RecordRequest request;
  request.as_exception = true;
  request.reason = "no TF32";
  record_limits(thresholds, gpu_result(5, 5, 1), {"a/b"}, request);
  EXPECT_DOUBLE_EQ(thresholds.at(0).limit, 1.15);
  EXPECT_EQ(thresholds.at(0).exceptions.at(0).stack, "torch=2.11.0,cudnn.tf32=off");
}

TEST(CommittedThresholds, HoldNoLatencyOfACpu) {
  for (const auto& file : folder_entries(source_folder() / "thresholds")) {
    EXPECT_THAT(read_thresholds(file), Not(IsEmpty()));
    EXPECT_THAT(file.stem().string(), Not(HasSubstr("thread")))
        << "CPU latencies do not carry between machines";
  }
}

}  // namespace
}  // namespace perfrepro
