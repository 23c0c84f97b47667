#include "report/warnings.hpp"

#include "report/ctest_output.hpp"
#include "report/html.hpp"
#include "report/markdown.hpp"
#include "report/terminal.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

MeasuredStack loaded_stack(const std::string& name) {
  return {name, {{{"torch", "2.3.0"}, {"hardware", "box"}, {"device", "cpu"}}, {}, {}}};
}

Measurement doubtful_measurement() {
  Measurement measurement = measured("a/b", {1, 1, 1});
  for (auto& sample : measurement.samples) sample.disturbances = {"the machine was busy"};
  measurement.check = Check{"", 0, 0, true, "it is random"};
  return measurement;
}

template <class Result>
void expect_in_every_view(const Result& result, const Archive& archive, const Strings& warnings) {
  const Overview overview = arrange(archive, Metric::wall);
  const StringMap views = {{"terminal", describe(result)},
                           {"CTest", ctest_tags(result)},
                           {"Markdown", markdown_report(overview)},
                           {"HTML", html_report(overview, source_folder() / "common/report/page")}};
  for (const auto& [name, view] : views) {
    for (const auto& warning : warnings) EXPECT_THAT(view, HasSubstr(warning)) << name;
  }
}

TEST(Warnings, OfARunAreInEveryView) {
  RunResult run;
  run.measured = loaded_stack("s");
  run.cases.push_back({doubtful_measurement(), Verdict::pass});
  run.notes = {"a package was ignored"};
  Archive archive;
  archive.runs = {run};
  expect_in_every_view(run, archive,
                       {"disturbed: the machine was busy", "no reference: it is random",
                        "note: a package was ignored"});
}

TEST(Warnings, OfAComparisonAreInEveryView) {
  Comparison comparison;
  comparison.base = loaded_stack("old");
  comparison.candidate = loaded_stack("new");
  comparison.side_by_side = false;
  comparison.differences = {{"blas", "mkl", "openblas", true}};
  comparison.notes = {"a package was ignored"};
  comparison.cases.push_back({measured("a/b", {2, 2, 2}),
                              doubtful_measurement(),
                              Verdict::faster,
                              "",
                              Interval{0.5, 0.4, 0.6},
                              {"peak memory doubled"},
                              "output 0 differs"});
  Archive archive;
  archive.comparisons = {comparison};
  expect_in_every_view(
      comparison, archive,
      {"disturbed: the machine was busy", "no reference: it is random", "peak memory doubled",
       "different values: output 0 differs", "note: a package was ignored",
       "may be the cause of a change: blas", "were not measured side by side"});
}

TEST(Warnings, LeaveOutAMissingReferenceThatHasNoReason) {
  RunCase judged{measured("a/b", {1})};
  judged.measurement.check = Check{};
  EXPECT_THAT(warnings_about(judged), IsEmpty());
}

TEST(Warnings, NameNoFolderInMarkdown) {
  Archive archive;
  RunResult& run = archive.runs.emplace_back();
  run.cases.push_back({measured("a/b", {1})});
  run.measured = loaded_stack("s");
  run.notes = {"see /home/alice/box.json"};
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              AllOf(HasSubstr("see .../box.json"), Not(HasSubstr("alice"))));
}

}  // namespace
}  // namespace perfrepro
