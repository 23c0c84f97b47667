#include "report/ctest_output.hpp"

#include "support/program_output.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

/// The values that the tags give to a measurement.
Strings sent_as(const std::string& tags, const std::string& name) {
  const std::string opening = "name=\"" + name + "\">";
  Strings values;
  for (auto at = tags.find(opening); at != std::string::npos; at = tags.find(opening, at)) {
    at += opening.size();
    values.push_back(tags.substr(at, tags.find('<', at) - at));
  }
  return values;
}

std::string details_for(const std::string& summary) {
  const std::string output = ctest_output("", summary, "");
  const std::string opening = "\n<CTestDetails>";
  const auto start = output.find(opening) + opening.size();
  return output.substr(start, output.rfind("</CTestDetails>\n") - start);
}

LimitResult held_limit(double figure, double limit, const std::string& relative_to = {}) {
  LimitResult held;
  held.relative_to = relative_to;
  held.limit = limit;
  held.measured = {figure, figure, figure};
  return held;
}

TEST(CTestColumns, GiveTheCaseThatIsFurthestOverAnyOfItsLimits) {
  RunResult result;
  result.cases = {{measured("a/long", {90}), Verdict::pass, "", {held_limit(90, 100)}},
                  {measured("a/short", {3}),
                   Verdict::regressed,
                   "",
                   {held_limit(3, 4), held_limit(3, 2), held_limit(5, 2, "a/long")}},
                  {measured("a/free", {1000})}};
  const std::string tags = ctest_tags(result);
  EXPECT_THAT(sent_as(tags, "worst_ratio"), ElementsAre("2.5"));
  EXPECT_THAT(sent_as(tags, "worst_case"), ElementsAre("a/short"));
  EXPECT_THAT(sent_as(tags, "a/short limit_wall_ms"), ElementsAre("2"));
  EXPECT_THAT(sent_as(tags, "a/short wall_ratio_to_a/long"), ElementsAre("5"));
  EXPECT_THAT(sent_as(tags, "a/short limit_wall_ratio_to_a/long"), ElementsAre("2"));
  result.cases.erase(result.cases.begin() + 1);
  EXPECT_THAT(sent_as(ctest_tags(result), "worst_ratio"), ElementsAre("0.9"));
}

TEST(CTestColumns, AreOneWithNoLimitAndAbsentWithNoMeasurement) {
  const std::string unchecked = ctest_tags(unjudged_run({"s"}, {measured("a/b", {2})}));
  EXPECT_THAT(sent_as(unchecked, "worst_ratio"), ElementsAre("1"));
  EXPECT_THAT(sent_as(unchecked, "worst_case"), ElementsAre("none: no case was judged"));
  EXPECT_THAT(sent_as(unchecked, "disturbed_cases"), ElementsAre("0"));
  EXPECT_THAT(sent_as(ctest_tags(unjudged_run({"s"}, {measured("a/b", {})})), "worst_ratio"),
              IsEmpty());
}

TEST(CTestColumns, GiveAComparisonsGreatestRatioAndItsDisturbances) {
  Comparison comparison;
  comparison.cases = {
      {measured("a/b", {2}), measured("a/b", {1}), Verdict::faster, "", Interval{0.5, 0.4, 0.6}},
      {measured("a/c", {2}), measured("a/c", {6}), Verdict::slower, "", Interval{3, 2, 4}}};
  comparison.cases[0].base.samples[0].disturbances = {"busy"};
  comparison.cases[0].candidate.samples[0].disturbances = {"busy", "hot"};
  const std::string tags = ctest_tags(comparison);
  EXPECT_THAT(sent_as(tags, "worst_ratio"), ElementsAre("3"));
  EXPECT_THAT(sent_as(tags, "worst_case"), ElementsAre("a/c"));
  EXPECT_THAT(sent_as(tags, "disturbed_cases"), ElementsAre("1"));
  EXPECT_THAT(sent_as(tags, "a/b disturbances"), ElementsAre("busy; hot"));
  EXPECT_THAT(tags, Not(HasSubstr("\n")));
}

TEST(CTestOutput, StartsWithTheAnswerAndGivesTheDetailsALineOfTheirOwn) {
  EXPECT_EQ(ctest_output("TAGS", "a < b & c", "table\n\n\n"),
            "a < b & c\n\ntable\n\n<CTestDetails>a < b & c</CTestDetails>\n"
            "TAGSCTEST_FULL_OUTPUT\n");
}

TEST(CTestOutput, HasDetailsThatFitCDash) {
  EXPECT_EQ(details_for(std::string(241, 'x')), std::string(241, 'x'));
  EXPECT_EQ(details_for(std::string(242, 'x')), std::string(238, 'x') + "...");
  EXPECT_EQ(details_for(std::string(237, 'x') + "\u20AC\u20AC"), std::string(237, 'x') + "...");
  EXPECT_EQ(details_for("caf\u00E9\n\x1B\xFF"), "caf\u00E9 \uFFFD");
  EXPECT_EQ(details_for("<CTestLabel>x"), "< CTestLabel>x");
}

TEST(CTestOutput, IsFitForSharing) {
  const std::string reason = "cannot load '/home/someone/lib/libc10.so': " + as_output("madeup");
  RunResult result;
  result.cases = {{measured("a/b", {}), Verdict::error, reason}};
  result.notes = {reason};
  EXPECT_THAT(ctest_output(ctest_tags(result), reason, reason),
              AllOf(HasSubstr("libc10.so"), Not(HasSubstr("someone")), Not(HasSubstr("madeup"))));
}

}  // namespace
}  // namespace perfrepro
