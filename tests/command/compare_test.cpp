#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Comparing : public CommandTest {
 protected:
  void compare_once(int status, Strings arguments) {
    arguments.insert(arguments.begin(), "compare");
    arguments.insert(arguments.end(), {"--device", "cpu", "--budget", "0.001"});
    expect(status, arguments);
  }
};

TEST_F(Comparing, LetsTheSidesTakeTurnsAndNeverRunTogether) {
  set_variable("PROBE_LOG", path("log"));
  compare_once(
      0, {test_repro("probe") + "/marks", "current,env.PROBE_MARK=a", "current,env.PROBE_MARK=b"});
  const std::string log = read_file(path("log"));
  EXPECT_THAT(log, testing::MatchesRegex("([ab][.])+"));
  std::size_t changes = 0;
  for (std::size_t call = 2; call < log.size(); call += 2)
    changes += log[call] != log[call - 2] ? 1 : 0;
  EXPECT_GE(changes, 4U) << log;
  EXPECT_THAT(case_named("probe/marks").at("base").at("samples").at(0).at("turns_ms"),
              Not(IsEmpty()));
}

TEST_F(Comparing, GoesOnWhenOneSideFailsWhileTheOtherWaits) {
  set_variable("PROBE_LOG", path("log"));
  compare_once(3, {test_repro("probe"), "current,env.PROBE_MARK=a", "current,env.PROBE_MIB=none"});
  EXPECT_THAT(outcome("probe/allocate"), StartsWith("error: on the candidate: "));
  EXPECT_THAT(outcome("probe/marks"), StartsWith("skipped: on the candidate: "));
  EXPECT_THAT(outcome("probe/inputs"), StartsWith("inconclusive: after 1 process a side"));
}

}  // namespace
}  // namespace perfrepro
