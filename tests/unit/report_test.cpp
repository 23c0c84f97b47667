#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "report/answer.hpp"
#include "report/ctest_output.hpp"
#include "report/html.hpp"
#include "report/markdown.hpp"
#include "report/sections.hpp"
#include "report/sharing.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

RunResult night(int day, const std::string& stack, const std::string& torch, double wall,
                Verdict verdict) {
  RunResult result;
  result.provenance = {{"run"}, "2026-01-" + std::to_string(10 + day) + "T02:00:00Z", 1};
  result.measured = {
      stack,
      {{{"torch", torch}, {"hardware", "box"}, {"device", "cpu"}, {"threads", "2"}}, {}, {}}};
  result.cases.push_back({measured("a/b", {wall, wall * 1.01, wall * 1.02}), verdict});
  return result;
}

TEST(Overviews, PutRegressionsFirstAndVersionsInOrder) {
  Archive archive;
  archive.runs = {
      night(0, "new", "2.10.0", 1, Verdict::pass), night(0, "old", "2.9.0", 1, Verdict::regressed),
      night(1, "old", "2.9.0", 1, Verdict::pass), night(1, "new", "2.10.0", 9, Verdict::regressed)};
  const Overview overview = arrange(archive, Metric::wall);
  EXPECT_EQ(overview.columns.at(0).stack->stack, "old");
  EXPECT_EQ(overview.outcomes.at(0).column, 1U);
  EXPECT_EQ(overview.headline, "4 results on 2 stacks; latest verdicts: 1 regressed, 1 pass");
  EXPECT_NEAR(overview.cases.at("a/b").at(1).step_from_previous.value().estimate, 9, 0.01);
  EXPECT_EQ(environment_rows(overview, true).differing,
            (std::vector<Strings>{{"torch", "2.9.0", "2.10.0"}}));
}

TEST(Overviews, SayWhatChangedWhenALatencyMoved) {
  Archive archive;
  for (int day = 0; day < 8; ++day) {
    archive.runs.push_back(
        night(day, "current", day < 5 ? "2.1.2" : "2.3.0", day < 5 ? 6 : 150, Verdict::unchecked));
  }
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              HasSubstr("| a/b | torch=2.3.0 | step on 2026-01-15 | 25.0x | unanswered | torch "
                        "2.1.2 -&gt; 2.3.0 |"));
}

TEST(Overviews, ForgetAFailedBuildOnceItHasRun) {
  Archive archive;
  archive.runs = {night(0, "s", "2.3.0", 1, Verdict::error),
                  night(1, "s", "2.3.0", 1, Verdict::pass)};
  archive.runs[0].measured.environment = {};
  archive.runs[0].cases[0].measurement = {"a", {}, {}, Fault{}};
  EXPECT_EQ(arrange(archive, Metric::wall).headline,
            "2 results on 1 stack; latest verdicts: 1 pass");
}

/// One comparison, at a tolerance of 10%, with a case for each verdict and ratio.
Archive compared_as(const std::vector<std::pair<Verdict, double>>& cases) {
  Archive archive;
  Comparison& comparison = archive.comparisons.emplace_back();
  comparison.base = night(0, "old", "2.9.0", 1, Verdict::pass).measured;
  comparison.candidate = night(0, "new", "2.10.0", 1, Verdict::pass).measured;
  comparison.tolerance = 0.1;
  for (const auto& [verdict, ratio] : cases) {
    const std::string name = "a/" + std::to_string(comparison.cases.size());
    comparison.cases.push_back({measured(name, {1}), measured(name, {ratio}), verdict, "",
                                Interval{ratio, ratio / 1.2, ratio * 1.2}});
  }
  return archive;
}

Answer answer_to(const Archive& archive) {
  return answer_of(arrange(archive, Metric::wall), {"old", "new"});
}

TEST(Overviews, PutCasesThatLeanSlowBetweenRegressionsAndErrors) {
  const Archive archive = compared_as({{Verdict::inconclusive, 1.01},
                                       {Verdict::error, 1},
                                       {Verdict::inconclusive, 1.08},
                                       {Verdict::slower, 2},
                                       {Verdict::slower, 3}});
  const Overview overview = arrange(archive, Metric::wall);
  Strings order;
  for (const auto& outcome : overview.outcomes) order.push_back(outcome.label);
  EXPECT_THAT(order, ElementsAre("a/4", "a/3", "a/2", "a/1", "a/0"));
  EXPECT_THAT(overview.headline, EndsWith("2 slower, 2 inconclusive, 1 error"));
  EXPECT_EQ(answer_to(archive).sentence, "a/4 is 3.00 times slower on new than on old");
  EXPECT_THAT(answer_to(archive).details,
              ElementsAre(HasSubstr("2 slower, 1 undecided and leaning slow")));
}

TEST(Answers, NeverLetCouldNotTellLookFine) {
  const auto expect_answer = [](const Archive& archive, Verdict verdict, const char* sentence) {
    EXPECT_EQ(answer_to(archive).sentence, sentence);
    EXPECT_EQ(answer_to(archive).verdict, verdict) << sentence;
  };
  expect_answer(compared_as({{Verdict::same, 1}}), Verdict::same, "No slowdown was found");
  expect_answer(compared_as({{Verdict::same, 1}, {Verdict::inconclusive, 1}}),
                Verdict::inconclusive, "No slowdown was found, but 1 case has no verdict");
  expect_answer(compared_as({{Verdict::same, 1}, {Verdict::inconclusive, 1.3}}),
                Verdict::inconclusive, "Undecided: a/1 may be slower on new than on old");
  expect_answer(compared_as({{Verdict::inconclusive, 1}}), Verdict::inconclusive,
                "1 case has no verdict");
  expect_answer(compared_as({}), Verdict::inconclusive, "Nothing was measured");
  Archive interrupted = compared_as({{Verdict::same, 1}, {Verdict::inconclusive, 2}});
  interrupted.comparisons[0].provenance.interrupted = true;
  EXPECT_EQ(answer_to(interrupted).verdict, Verdict::inconclusive);
}

TEST(Answers, NameBothCasesIfTheyDiffer) {
  Archive archive = compared_as({{Verdict::slower, 2}});
  archive.comparisons[0].candidate = archive.comparisons[0].base;
  archive.comparisons[0].cases[0].base.name = "a/fast";
  EXPECT_EQ(answer_to(archive).sentence, "a/0 is 2.00 times slower than a/fast");
  EXPECT_EQ(arrange(archive, Metric::wall).cases.at("a/fast").at(0).measured.size(), 1U);
}

TEST(Answers, AreTheBisectionsIfNothingElseWasJudged) {
  Archive archive;
  archive.bisections.emplace_back().summary = "torch 2.3.0 is the first slow release";
  EXPECT_EQ(answer_of(arrange(archive, Metric::wall), {}).sentence, archive.bisections[0].summary);
}

TEST(Answers, TellTwoFilesOfOneNameApart) {
  Archive archive = compared_as({{Verdict::slower, 2}});
  Comparison& comparison = archive.comparisons[0];
  comparison.candidate = comparison.base;
  comparison.workloads = {{"a", "/code/one/a.py"}, {"a", "/code/two/a.py"}};
  comparison.workload_files = {{"a", "/code/two/a.py"}};
  EXPECT_EQ(answer_to(archive).sentence, "a (two)/0 is 2.00 times slower than a (one)/0");
}

TEST(Pages, HoldTheInventoryAndTheCallsOfTheLatestRunOnly) {
  Archive archive;
  for (int day = 0; day < 9; ++day) {
    RunResult& run = archive.runs.emplace_back(night(day, "s", "2.3.0", 1, Verdict::regressed));
    run.measured.environment.packages = {{"tqdm", "4.66.1"}};
    run.cases[0].measurement.samples[0].calls_ms = {1, 7777};
  }
  const std::string page =
      html_report(arrange(archive, Metric::wall), source_folder() / "common/report/page");
  for (const char* text : {"tqdm", "7777"}) {
    EXPECT_NE(page.find(text), std::string::npos) << text;
    EXPECT_EQ(page.find(text), page.rfind(text)) << text;
  }
}

TEST(Documents, KeepNamesAsTextInMarkdown) {
  EXPECT_THAT(to_markdown({paragraph("", "<script>a & b|c</script>")}),
              HasSubstr("&lt;script&gt;a &amp; b\\|c&lt;/script&gt;"));
  EXPECT_THAT(to_markdown({{"", {"name"}, {{"_a_ conv_transpose\n[x](y)"}}}}),
              HasSubstr("| \\_a\\_ conv_transpose \\[x\\](y) |"));
}

TEST(Documents, HaveTheSameCellsInEachPrinterAndNoEmptyBlock) {
  const Document document{{"times", {"case", ">wall"}, {{"a/b", "1 ms"}, {"c", "20 ms"}}},
                          {"nothing", {"case"}}};
  EXPECT_THAT(to_terminal(document), AllOf(HasSubstr("a/b    1 ms\n"), HasSubstr("c     20 ms\n")));
  EXPECT_THAT(to_markdown(document), HasSubstr("| a/b | 1 ms |\n| c | 20 ms |\n"));
  EXPECT_EQ(to_page(document).at(0).at("rows"), Json(document[0].rows));
  EXPECT_THAT(to_terminal(document) + to_markdown(document) + to_page(document).dump(),
              Not(HasSubstr("nothing")));
}

TEST(Markdown, NamesNoPath) {
  Archive archive;
  archive.runs = {night(0, "/home/alice/venv,env.DATA=/home/alice", "2.3.0", 1, Verdict::error)};
  archive.runs[0].measured.environment.settings["env.OMP_PLACES"] = "/scratch/alice";
  archive.runs[0].cases[0].reason = "cannot load '/home/alice/venv/lib/libc10.so'";
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              AllOf(Not(HasSubstr("alice")), HasSubstr("cannot load '.../libc10.so'"),
                    testing::ContainsRegex(
                        "perfrepro run a/b --stack torch=2.3.0,env.DATA=[.]{3}[0-9a-f]{4} --device "
                        "cpu --threads 2")));
}

TEST(CTestTags, AreEscapedAndCannotBeForged) {
  RunResult result = night(0, "s", "2.3.0", 2, Verdict::pass);
  result.cases[0].measurement.name = "a/<b>&\"";
  EXPECT_THAT(
      ctest_tags(result),
      HasSubstr(
          R"(<CTestMeasurement type="numeric/double" name="a/&lt;b&gt;&amp;&quot; wall_ms">2.02</CTestMeasurement>)"));
  EXPECT_THAT(for_dashboard("<CTestMeasurementFile type=\"file\">"), Not(HasSubstr("<CTest")));
}

using Archives = InScratchFolder;

TEST_F(Archives, CountAResultOnceAndNameWhatTheyLeaveOut) {
  const std::string text = json_line(to_json(night(0, "s", "2.3.0", 1, Verdict::pass)));
  write("results/one.json", text);
  write("results/below/copy.json", text);
  const fs::path cut = write("results/cut.json", text.substr(0, 50));
  const Archive archive = read_archive({path("results")});
  EXPECT_EQ(archive.size(), 1U);
  EXPECT_THAT(archive.left_out, ElementsAre(HasSubstr("cut.json:1: the JSON ends too early")));
  EXPECT_THAT(complaint_of([&] { read_archive({cut}); }), HasSubstr("cut off"));
}

TEST_F(Archives, FollowLinkedFoldersOnceAndNameBrokenLinks) {
  write("elsewhere/one.json", json_line(to_json(night(0, "s", "2.3.0", 1, Verdict::pass))));
  fs::create_directory(path("results"));
  fs::create_directory_symlink(path("elsewhere"), path("results/linked"));
  fs::create_directory_symlink(path("results"), path("elsewhere/back"));
  fs::create_symlink(path("nowhere"), path("results/broken"));
  fs::create_symlink("itself", path("results/itself"));
  const Archive archive = read_archive({path("results")});
  EXPECT_EQ(archive.size(), 1U);
  EXPECT_THAT(archive.left_out,
              ElementsAre(HasSubstr("results/broken"), HasSubstr("results/itself")));
}

}  // namespace
}  // namespace perfrepro
