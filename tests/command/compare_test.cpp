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

TEST_F(Comparing, SaysWhatItTakesWhenAStackIsMissing) {
  EXPECT_THAT(expect(2, {"compare", "conv2d", "current"}), HasSubstr("current is a stack"));
  EXPECT_THAT(expect(2, {"compare", "conv2d@", "conv2d"}), HasSubstr("a stack after it"));
  EXPECT_THAT(expect(2, {"compare", "conv2d", "saved.json"}),
              HasSubstr("conv2d is not a saved result"));
}

using ComparingPython = PythonTest;

TEST_F(ComparingPython, TakesTwoCasesOnTwoStacksAndShowsTheirPackages) {
  const std::string file = write("v@2/pair.py",
                                 "import torch, made_up\n"
                                 "def bench_small(device): return lambda: torch.ones(8)\n"
                                 "def bench_large(device): return lambda: torch.ones(9)\n");
  for (const std::string side : {"1", "2"}) {
    write(side + "/made_up.py", "");
    write(side + "/made_up.dist-info/METADATA", "Name: Made_Up\nVersion: " + side + "\n");
  }
  const std::string printed =
      expect(0, {"compare", file + "/small@label=one,env.PYTHONPATH=" + path("1").string(),
                 file + "/large@current,env.PYTHONPATH=" + path("2").string(), "--device", "cpu",
                 "--budget", "0.001"});
  EXPECT_THAT(printed, AllOf(HasSubstr("base       pair/small on one: torch "),
                             testing::ContainsRegex("pkg.made-up +1 +2\n")));
  const Json compared = case_named("pair/small vs pair/large");
  EXPECT_EQ(compared.at("candidate").at("name"), "pair/large");
  EXPECT_EQ(compared.at("candidate").at("processes"), 1);
  EXPECT_THAT(result().at("base").at("environment").at("imported"), Contains("torch"));
}

}  // namespace
}  // namespace perfrepro
