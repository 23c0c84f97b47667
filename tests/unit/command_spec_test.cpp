#include "tests/helpers.hpp"
#include "workloads/command/figure.hpp"
#include "workloads/command/spec.hpp"

namespace perfrepro {
namespace {

TEST(CommandSpec, IsNamedAfterItsScript) {
  const auto script = [](const Strings& words) { return CommandSpec{words}.script(); };
  EXPECT_EQ(script({"python", "-u", "tools/train.py", "--config", "a.py"}), "tools/train.py");
  EXPECT_EQ(script({"python", "-m", "net.train"}), "net/train.py");
  EXPECT_EQ(script({"python", "-m", "torch.distributed.run", "train.py"}), "train.py");
  EXPECT_EQ(script({"python", "-c", "import a.py"}), "python");
}

TEST(CommandSpec, HasLimitsOfItsOwnForEachSetOfArguments) {
  const auto identity = [](const Strings& words) {
    return CommandSpec{words}.identity(source_folder() / "tests/workloads");
  };
  EXPECT_EQ(identity({"python", "script.py", "a"}), identity({"python3", "./script.py", "a"}));
  EXPECT_NE(identity({"python", "script.py", "a"}), identity({"python", "script.py", "b"}));
  EXPECT_NE(identity({"gzip", "a"}), identity({"xz", "a"}));
}

TEST(CommandSpec, RefusesOptionsThatDoNotGoTogether) {
  const auto complaint = [](const CommandSpec& spec) {
    return complaint_of([&] { spec.check(); });
  };
  EXPECT_THAT(complaint({{"a"}, "", true}), HasSubstr("goes with --figure"));
  EXPECT_THAT(complaint({{"a"}, "x", false, "module"}), HasSubstr("drop --steps"));
  EXPECT_THAT(complaint({{"a"}, "", false, "optimiser"}), HasSubstr("optimizer"));
  EXPECT_THAT(complaint({{"a"}, "(x"}), HasSubstr("is not a regular expression"));
}

TEST(FigurePattern, ReadsNumbersAsProgramsPrintThem) {
  EXPECT_THAT(FigurePattern("(\\S+) it/s").figures_in("3/9 1,234.5 it/s, then 2e3 it/s, .5 it/s"),
              ElementsAre(1234.5, 2000, 0.5));
  EXPECT_THAT(FigurePattern("time=\\S+").figures_in("step 7 time=12ms"), ElementsAre(12));
  EXPECT_THAT(complaint_of<CannotMeasure>(
                  [] { static_cast<void>(FigurePattern("(\\S+) it/s").figures_in("nan it/s")); }),
              HasSubstr("'nan', which is not a number above zero"));
}

}  // namespace
}  // namespace perfrepro
