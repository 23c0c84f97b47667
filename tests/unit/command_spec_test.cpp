#include "tests/helpers.hpp"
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
  EXPECT_THAT(complaint({{"a"}, {}, true}), HasSubstr("goes with --figure"));
  EXPECT_THAT(complaint({{"a"}, {"x"}, false, false, "module"}), HasSubstr("drop --steps"));
  EXPECT_THAT(complaint({{"a"}, {}, false, false, "optimiser"}), HasSubstr("optimizer"));
  EXPECT_THAT(complaint({{"a"}, {"(x"}}), HasSubstr("is not a regular expression"));
  EXPECT_THAT(complaint({{"a"}, {"a=1", "(2)"}}), HasSubstr("needs a name"));
  EXPECT_THAT(complaint({{"a"}, {"a=1", "a=2"}}), HasSubstr("two figures are named a"));
  EXPECT_THAT(complaint({{"a"}, {"out.json#/p99"}}), HasSubstr("{scratch}/out.json"));
  EXPECT_THAT(complaint({{"a"}, {"a=1"}, false, false, "", "b"}), HasSubstr("go together"));
  EXPECT_THAT(complaint({{"a"}, {"a=1"}, false, false, "", "b", "c"}), HasSubstr("http://"));
}

TEST(CommandIdentity, HasTheLaunchersOptionsAndVariables) {
  const auto identity = [](const char* line) {
    return CommandSpec{split_words(line)}.identity("/work");
  };
  EXPECT_NE(identity("env T=0.05 sh nap.sh"), identity("env T=0.2 sh nap.sh"));
  EXPECT_NE(identity("torchrun --nproc-per-node 2 a.py"),
            identity("torchrun --nproc-per-node 4 a.py"));
  EXPECT_EQ(identity("python3 -u a.py"), identity("python a.py"));
}

}  // namespace
}  // namespace perfrepro
