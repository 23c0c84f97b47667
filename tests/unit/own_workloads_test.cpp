#include <cmath>
#include <nlohmann/json.hpp>

#include "judge/output_rule.hpp"
#include "model/files/result_json.hpp"
#include "model/weighted_sum.hpp"
#include "report/reasons.hpp"
#include "studies/compare.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

Measurement returning(const Numbers& values, const std::optional<Numbers>& draws = {}) {
  Measurement measurement = measured("a/b", {1, 1, 1});
  measurement.outputs.assign(2, {{{"[2]", values, false}}, draws});
  return measurement;
}

std::string difference(const Measurement& base, const Measurement& candidate) {
  const auto change = change_in_outputs(base, candidate);
  return change ? describe_change(*change, base.outputs[0], candidate.outputs[0]) : "not known";
}

TEST(Outputs, DifferClearlyOnlyBeyondRounding) {
  EXPECT_EQ(difference(returning({3, 4}), returning({3, 4.001})), "");
  EXPECT_EQ(difference(returning({3, 4}), returning({6, 8})), "output 0 differs by 50%");
  EXPECT_EQ(difference(returning({1e-7, 0}), returning({-1e-7, 0})), "");
  EXPECT_EQ(difference(returning({3, NAN}), returning({3, NAN})), "");
  EXPECT_THAT(difference(returning({3, 4}), returning({3, NAN})), HasSubstr("NaN"));
}

TEST(Outputs, AreNotComparedWhereRandomDrawsCouldExplainIt) {
  const Measurement base = returning({3, 4}, Numbers{0.5});
  EXPECT_EQ(difference(base, returning({6, 8}, Numbers{0.5})), "output 0 differs by 50%");
  EXPECT_EQ(difference(base, returning({6, 8}, Numbers{0.7})), "not known");
  Measurement unseeded = returning({6, 8}, Numbers{0.5});
  unseeded.outputs[1].tensors[0].values = {1, 2};
  EXPECT_EQ(difference(base, unseeded), "not known");
}

RunResult replayed(const std::map<std::string, double>& ops) {
  std::vector<Measurement> all;
  for (const auto& [name, ms] : ops) {
    all.push_back(measured("r/" + name, {ms, ms, ms}));
    all.back().summand = Summand{10, 0.25};
    if (ms == 0) all.back().fault = Fault{Verdict::skipped, "this stack lacks the op"};
  }
  all.insert(all.begin(), weighted_sum("r/total", all));
  return read_as<RunResult>(
      JsonNode::parse(json_line(to_json(unjudged_run({"current"}, all))), "saved"));
}

TEST(WeightedSum, TakesOnlyTheOpsThatBothStacksRan) {
  const RunResult base = replayed({{"a", 1}, {"b", 2}, {"c", 0}});
  EXPECT_EQ(base.cases[0].measurement.figure(Metric::wall), 30);
  const ComparedCase total =
      compare_saved(base, replayed({{"a", 1}, {"b", 2}, {"c", 500}}), Metric::wall, {}).cases[0];
  EXPECT_EQ(total.candidate.figure(Metric::wall), 30);
  EXPECT_EQ(total.candidate.notes.remark, "the sum of 2 ops, covering 50.0% of the traced time");
  EXPECT_EQ(replayed({{"a", 0}}).cases[0].verdict, Verdict::skipped);
}

}  // namespace
}  // namespace perfrepro
