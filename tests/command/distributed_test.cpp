#include <fmt/format.h>

#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Distributed : public CommandTest {
 protected:
  Command program(const Strings& arguments, const StringMap& variables = {}) {
    Command made{{trim(run_command(command({"build", "distributed"})).output), "--device=cpu"},
                 variables};
    made.arguments.insert(made.arguments.end(), arguments.begin(), arguments.end());
    return made;
  }
};

TEST_F(Distributed, ThreeRanksGetTheGradientsOfOneProcess) {
  fs::create_directory(path("meeting"));
  const Completed checks =
      run_command(program({"--check"}, {{"PERFREPRO_RANKS", "3"}, {"TMPDIR", path("meeting")}}));
  EXPECT_TRUE(checks.status.ok()) << checks.log;
  EXPECT_THAT(checks.log, HasSubstr("[  PASSED  ] 3 tests"));
  // A store that outlives its file makes it anew.
  EXPECT_THAT(folder_entries(path("meeting")),
              Not(Contains(
                  testing::ResultOf([](const fs::path& entry) { return entry.filename().string(); },
                                    StartsWith("perfrepro-ranks")))));
}

TEST_F(Distributed, ADeadRankIsAnErrorAndNoHang) {
  Command started = program({"--benchmark_filter=data_parallel", "--benchmark_repetitions=100000"});
  started.arguments.insert(started.arguments.begin(), {"sh", "-c", "echo $$; exec \"$@\"", "sh"});
  Child child(started);
  const std::string pid = child.next_line(60).value().text;
  std::string log;
  while (!child.ended()) {
    if (const auto line = child.next_line(0.5)) log += line->text + '\n';
    const auto peers = try_read_file(fmt::format("/proc/{0}/task/{0}/children", pid)).value_or("");
    if (!peers.empty()) kill(std::stoi(peers), SIGKILL);
  }
  EXPECT_EQ(child.ended()->code, 1);
  EXPECT_THAT(log, HasSubstr("rank 1 died with signal 9"));
}

}  // namespace
}  // namespace perfrepro
