#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "report/advice.hpp"
#include "report/markdown.hpp"
#include "report/reasons.hpp"
#include "report/terminal.hpp"
#include "studies/compare.hpp"
#include "tests/fake_machine.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class TwoWorkloads : public testing::Test {
 protected:
  Side workload(const std::map<std::string, double>& costs, const Strings& asked = {}) {
    std::map<std::string, FakeCase> cases;
    for (const auto& cost : costs)
      cases[cost.first] = {[ms = cost.second](const FakeCall&) { return ms; }};
    Side side = side_of(std::make_shared<FakeSampler>(machine_, cases));
    side.subject.workload = workload_of(costs.begin()->first);
    side.subject.path = "/srv/plans/" + side.subject.workload + ".py";
    side.subject.asked = asked;
    return side;
  }

  Comparison compared(const Side& base, const Side& candidate) {
    Comparison comparison = compare_workloads(base, candidate, {machine_.options()});
    put_into_words(comparison);
    return comparison;
  }

  static std::string as_markdown(const Comparison& comparison) {
    Archive archive;
    archive.comparisons = {
        read_as<Comparison>(JsonNode::parse(json_line(to_json(comparison)), "f"))};
    return markdown_report(arrange(archive, Metric::wall));
  }

 private:
  FakeMachine machine_;
};

TEST_F(TwoWorkloads, MayBeTwoCasesOfOneFile) {
  const std::map<std::string, double> costs = {{"f/old", 10}, {"f/new", 30}};
  const Comparison comparison = compared(workload(costs, {"f/old"}), workload(costs, {"f/new"}));
  EXPECT_THAT(comparison.summary, StartsWith("f/new is 3.00 times slower than f/old ("));
  EXPECT_THAT(comparison.cases.at(0).candidate.samples.at(0).turns_ms, Not(IsEmpty()));
  EXPECT_THAT(describe(comparison),
              AllOf(HasSubstr("f/old vs f/new"), HasSubstr("outputs could not be compared"),
                    Not(HasSubstr("nothing that was recorded"))));
  EXPECT_THAT(advise(comparison, {}), HasSubstr("explain /srv/plans/f.py/new current\n"));
  EXPECT_THAT(as_markdown(comparison),
              AllOf(HasSubstr("| f/old vs f/new |"), Not(HasSubstr("plans")),
                    HasSubstr("perfrepro compare f.py/old@current f.py/new@current")));
}

TEST_F(TwoWorkloads, PairTheirCasesByNameAndSayWhichHaveNoPartner) {
  Side candidate = workload({{"b/x", 20}, {"b/y", 5}, {"b/extra", 1}});
  std::reverse(candidate.subject.cpu_cases.begin(), candidate.subject.cpu_cases.end());
  const Comparison comparison =
      compared(workload({{"a/x", 10}, {"a/y", 10}, {"a/z", 1}}), candidate);
  EXPECT_THAT(verdicts_of(comparison), ElementsAre(Verdict::slower, Verdict::faster));
  EXPECT_EQ(comparison.cases.at(1).name(), "a/y vs b/y");
  EXPECT_THAT(comparison.notes, ElementsAre(EndsWith("candidate: a/z"), EndsWith("base: b/extra")));
  EXPECT_THAT(complaint_of([&] {
                compared(workload({{"a/x", 1}, {"a/y", 1}}), workload({{"b/z", 1}}));
              }),
              HasSubstr("the base has a/x, a/y, and the candidate b/z"));
}

TEST_F(TwoWorkloads, AreToldApartWhenTheirFilesHaveOneName) {
  Side candidate = workload({{"m/x", 20}});
  candidate.subject.path = "/srv/other/m.py";
  const Comparison comparison = compared(workload({{"m/x", 10}}), candidate);
  EXPECT_THAT(comparison.summary,
              StartsWith("the candidate's m/x is 2.00 times slower than the base's"));
  EXPECT_THAT(as_markdown(comparison),
              AllOf(HasSubstr("compare base/m.py/x@current candidate/m.py/x@current"),
                    Not(HasSubstr("/srv"))));
}

TEST_F(TwoWorkloads, KeepTheirOwnSums) {
  const auto replay = [&](const std::string& name, const std::string& op, double count) {
    Side side = workload({{name + "/" + op, 10}, {name + "/shared", 10}}, {name + "/total"});
    side.subject.cpu_cases.push_back(name + "/total");
    side.subject.sum = {name + "/total", {{name + "/" + op, {count}}, {name + "/shared", {1}}}};
    return side;
  };
  EXPECT_THAT(compared(replay("a", "mm", 1), replay("b", "conv", 5)).summary,
              StartsWith("b/total is 3.00 times slower than a/total"));
}

TEST_F(TwoWorkloads, NameTheSideThatCannotRun) {
  Side broken{{"b"}};
  broken.subject.fault = {Verdict::error, "it does not build"};
  const Side sound = workload({{"a/x", 1}, {"a/y", 1}});
  EXPECT_EQ(compared(sound, broken).cases.at(1).reason, "on the candidate: it does not build");
  EXPECT_EQ(compared(broken, sound).cases.at(1).reason, "on the base: it does not build");
}

}  // namespace
}  // namespace perfrepro
