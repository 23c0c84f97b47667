#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Interrupting : public CommandTest {
 protected:
  /// The workload's first case ends well, and its second presses Ctrl-C.
  void interrupt(const std::string& name, const Strings& stacks = {}) {
    set_variable("FAULTS_PRESS_CTRL_C", "1");
    Strings arguments = {name, test_repro("faults")};
    arguments.insert(arguments.end(), stacks.begin(), stacks.end());
    EXPECT_THAT(expect(130, arguments), HasSubstr("faults/before"));
    EXPECT_THAT(processes_left(), IsEmpty());
    EXPECT_EQ(result().at("interrupted"), true);
  }
};

TEST_F(Interrupting, ARunKeepsTheCasesThatItsProcessHadFinished) {
  interrupt("run");
  EXPECT_EQ(case_named("faults/before").at("processes"), 1);
  EXPECT_FALSE(fs::exists(path("cache/baselines")));
}

TEST_F(Interrupting, AComparisonAlsoEndsTheSideThatWaitsItsTurn) {
  interrupt("compare", {"current", "current"});
  EXPECT_THAT(outcome("faults/before"), StartsWith("inconclusive: after 1 process a side"));
}

TEST_F(Interrupting, AnExplanationKeepsItsTimings) {
  interrupt("explain");
  EXPECT_THAT(result().value("summary", ""), Not(testing::ContainsRegex(": (;|$)")));
  EXPECT_EQ(result().at("run").at("cases").at(0).at("processes"), 1);
}

}  // namespace
}  // namespace perfrepro
