#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "report/advice.hpp"
#include "report/reasons.hpp"
#include "report/summary.hpp"
#include "studies/compare.hpp"
#include "tests/helpers.hpp"
#include "workloads/prepare.hpp"

namespace perfrepro {
namespace {

RunResult run_of(const std::string& stack, const Numbers& wall) {
  RunResult result;
  result.provenance = {{"run"}, "2026-01-02T03:04:05Z", 1.5};
  result.measured = {
      stack,
      {{{"device", "cpu"}, {"torch", "2.3.0"}, {"blas", "mkl 2023"}}, {}, {"/lib/libc10.so"}}};
  result.cases.push_back({measured("a/b", wall)});
  return result;
}

Numbers around(double centre) {
  Numbers values;
  for (int step = -4; step < 4; ++step) values.push_back(centre * (1 + 0.002 * step));
  return values;
}

Comparison compare_in_words(const RunResult& base, const RunResult& candidate, Metric metric,
                            std::optional<double> tolerance) {
  Comparison comparison = compare_saved(base, candidate, metric, tolerance);
  put_into_words(comparison);
  return comparison;
}

Comparison compared_with_ten(double centre) {
  return compare_in_words(run_of("old", around(10)), run_of("new", around(centre)), Metric::wall,
                          0.03);
}

TEST(Comparisons, JudgeTimeThatIsBoundByTheHostAtItsToleranceAndDeviceTimeBesideIt) {
  const auto on_gpu = [](double wall_ms, double device_ms) {
    Measurement measurement = measured("a/b", Numbers(10, wall_ms));
    for (Sample& sample : measurement.samples) {
      sample.figures[Metric::device] = device_ms;
      sample.launches = 100;
    }
    return measurement;
  };
  CompareRule rule{Metric::wall, 0.03};
  EXPECT_EQ(compare_case(on_gpu(10, 1), on_gpu(10.6, 1), rule).verdict, Verdict::slower);
  rule.allows_for_host = true;
  EXPECT_EQ(compare_case(on_gpu(10, 9), on_gpu(10.6, 9), rule).verdict, Verdict::slower);
  const ComparedCase compared = compare_case(on_gpu(10, 1), on_gpu(10.6, 1.05), rule);
  EXPECT_EQ(compared.verdict, Verdict::same);
  EXPECT_EQ(compared.device.value().verdict, Verdict::slower);
}

TEST(Comparisons, GiveEachVerdictInWords) {
  EXPECT_THAT(summarize(compared_with_ten(5.2)), HasSubstr("a/b is 1.92 times faster"));
  EXPECT_THAT(summarize(compared_with_ten(10.1)), StartsWith("no case is more than 2.2% slower"));
  EXPECT_THAT(summarize(compared_with_ten(11)), StartsWith("a/b is 10.0% slower on new"));
  EXPECT_THAT(summarize(compared_with_ten(2)),
              StartsWith("no case is slower; a/b is 5.00 times faster"));
  EXPECT_THAT(summarize(compared_with_ten(10.25)),
              AllOf(StartsWith("a/b is undecided"), HasSubstr("--processes")));
  EXPECT_THAT(summarize(compared_with_ten(10)), EndsWith("not measured side by side"));
}

TEST(Comparisons, NeverDecideOnTwoProcesses) {
  const Comparison comparison =
      compare_in_words(run_of("old", {1, 1}), run_of("new", {50, 50}), Metric::wall, {});
  EXPECT_EQ(comparison.cases.at(0).verdict, Verdict::inconclusive);
}

TEST(Comparisons, PointOutAChangeInAnotherFigure) {
  RunResult base = run_of("old", around(10));
  RunResult candidate = base;
  for (auto& sample : base.cases[0].measurement.samples) sample.figures[Metric::memory] = 100;
  for (auto& sample : candidate.cases[0].measurement.samples) sample.figures[Metric::memory] = 300;
  const ComparedCase compared = compare_in_words(base, candidate, Metric::wall, {}).cases.at(0);
  EXPECT_EQ(compared.verdict, Verdict::same);
  EXPECT_THAT(compared.notes, ElementsAre("peak memory went from 100 MiB to 300 MiB"));
}

TEST(Comparisons, CarryAWholeWorkloadsFaultToEachCase) {
  RunResult skipped = run_of("old", {});
  skipped.cases[0].measurement =
      unmeasured({{"a", {}, {}, {}, {}, {}, {}, {}}}, {Verdict::skipped, "too old"}).at(0);
  const Comparison comparison =
      compare_in_words(skipped, run_of("new", around(1)), Metric::wall, {});
  ASSERT_EQ(comparison.cases.size(), 1U);
  EXPECT_EQ(comparison.cases[0].reason, "on the base: too old");
}

TEST(Environments, WarnOfWhatNobodyAskedToChange) {
  const Environment base{
      {{"torch", "1.8.0"}, {"blas", "mkl 2020"}, {"threads", "2"}, {"device", "cuda"}},
      {{"matmul.tf32", "on"}, {"cudnn.benchmark", "off"}},
      {}};
  const Environment candidate{
      {{"torch", "1.12.1"}, {"blas", "openblas"}, {"threads", "4"}, {"device", "cuda"}},
      {{"matmul.tf32", "off"}, {"cudnn.benchmark", "on"}},
      {}};
  Strings unexpected;
  const auto differences = differences_between(base, candidate, {"cudnn.benchmark"});
  for (const auto& difference : differences) {
    if (difference.unexpected) unexpected.push_back(difference.key);
  }
  EXPECT_EQ(differences.size(), 5U);
  EXPECT_THAT(unexpected, ElementsAre("blas", "threads", "matmul.tf32"));
}

TEST(ExitStatus, IsTheFirstThatApplies) {
  EXPECT_EQ(exit_status({Verdict::error, Verdict::wrong}, false), 1);
  EXPECT_EQ(exit_status({Verdict::error, Verdict::pass}, false), 3);
  EXPECT_EQ(exit_status({Verdict::skipped, Verdict::skipped}, false), 77);
  EXPECT_EQ(exit_status({Verdict::skipped, Verdict::known, Verdict::unchecked}, false), 0);
  EXPECT_EQ(exit_status({Verdict::inconclusive, Verdict::error}, true), 1);
}

TEST(ResultFiles, ReadBackAsTheyWereWritten) {
  RunResult run = run_of("current", {1, 2, 3});
  run.cases[0].limits.push_back(
      {Metric::wall, "a/c", 4, {2, 1, 3}, Verdict::known, 2.5, "torch=2.3.0", "portable.json"});
  run.cases[0].measurement.samples[0].phases = {{"forward", 0.5}};
  run.cases[0].measurement.samples[0].disturbances = {"noise"};
  const std::string run_text = json_line(to_json(run));
  EXPECT_EQ(json_line(to_json(read_as<RunResult>(JsonNode::parse(run_text, "run")))), run_text);
  const std::string comparison_text = json_line(to_json(compared_with_ten(11)));
  EXPECT_EQ(json_line(to_json(read_as<Comparison>(JsonNode::parse(comparison_text, "compare")))),
            comparison_text);
  EXPECT_THAT(complaint_of([&] { read_as<RunResult>(JsonNode::parse(comparison_text, "f")); }),
              HasSubstr("a result of `perfrepro compare`"));
}

TEST(Advice, NamesWhatChangedAndTheCommandsThatSettleIt) {
  RunResult run = run_of("current,onednn.enabled=off", {9, 9, 9});
  run.measured.environment.settings["onednn.enabled"] = "off";
  run.cases[0].verdict = Verdict::regressed;
  run.cases[0].limits.push_back({Metric::wall,
                                 "",
                                 2,
                                 {9, 9, 9},
                                 Verdict::regressed,
                                 1,
                                 "torch=2.3.0,onednn.enabled=on",
                                 "x.json"});
  EXPECT_THAT(
      advise(run, {}, "saved.json"),
      AllOf(HasSubstr("onednn.enabled on -> off"),
            HasSubstr("perfrepro compare a/b current,onednn.enabled=on current,onednn.enabled=off"),
            HasSubstr("perfrepro record --from saved.json a/b --reason"),
            Not(HasSubstr("bisect"))));
  run.cases[0].limits[0].recorded_on = "torch=2.1.2,onednn.enabled=off";
  EXPECT_THAT(advise(run, {}, ""), HasSubstr("perfrepro bisect a/b torch=2.1.2 torch=2.3.0"));
}

}  // namespace
}  // namespace perfrepro
