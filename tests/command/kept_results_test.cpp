#include <list>

#include "model/files/result_json.hpp"
#include "model/threshold.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class KeptResults : public CommandTest {
 protected:
  /// A saved run of one case, in a file named after its workload and its time.
  std::string saved_run(const std::string& workload, double wall) {
    RunResult result;
    result.provenance = {{"run"}, "2026-01-10T02:00:00Z", 1};
    result.measured = {"current", {{{"hardware", "box"}, {"device", "cpu"}}, {}, {}}};
    result.cases.push_back({measured(workload + "/step", Numbers(12, wall))});
    result.workload_files = {{workload, path(workload + ".py")}};
    return write(workload + std::to_string(wall) + ".json", json_line(to_json(result)));
  }

  /// Runs a bash script, in which "$@" is the command, and expects its exit status.
  std::string expect_in_shell(int status, const std::string& script, const Strings& arguments) {
    Command made = command(arguments);
    made.arguments.insert(made.arguments.begin(), {"bash", "-c", script, "bash"});
    const Completed completed = run_command(made);
    EXPECT_EQ(completed.status.text(), ExitStatus{status}.text()) << completed.log;
    return completed.log;
  }

  /// Makes every write to the file of --json fail, as on a full disk.
  void fill_disk_under_json() { fs::create_symlink("/dev/full", path("result.json")); }
};

TEST_F(KeptResults, OfSixteenRecordingsAtOnceAreAllStored) {
  constexpr std::size_t kRecordings = 16;
  std::vector<Command> commands;
  for (std::size_t index = 0; index < kRecordings; ++index) {
    const std::string name = "model" + std::to_string(index);
    commands.push_back(command({"record", "--from", saved_run(name, 1)}));
    commands.back().environment["PERFREPRO_CACHE"] = path("cache") / name;
  }
  std::list<Child> children;
  for (const auto& each : commands) children.emplace_back(each);
  for (auto& child : children) {
    while (child.next_line(600)) {
    }
    EXPECT_TRUE(child.ended().value().ok());
  }
  EXPECT_EQ(read_thresholds(path("thresholds/box.json")).size(), kRecordings);
  EXPECT_THAT(folder_entries(path("thresholds")), ElementsAre(path("thresholds/box.json")));
}

TEST_F(KeptResults, AreStoredWhenTheReaderHasGone) {
  expect_in_shell(0, R"(exec > >(true); wait $!; exec "$@")",
                  {"record", "--from", saved_run("model", 1)});
  EXPECT_EQ(read_thresholds(path("thresholds/box.json")).size(), 1U);
}

TEST_F(KeptResults, GoToStandardErrorWhenStandardOutputIsFull) {
  const std::string full = R"(exec "$@" > /dev/full)";
  const std::string base = saved_run("model", 1);
  EXPECT_THAT(expect_in_shell(2, full, {"compare", base, base}),
              AllOf(HasSubstr("cannot write to standard output"), HasSubstr("model/step")));
  expect_in_shell(1, full, {"compare", base, saved_run("model", 3)});
  EXPECT_EQ(case_named("model/step").at("verdict"), "slower");
  expect_in_shell(2, full, {"--help"});
}

TEST_F(KeptResults, ArePrintedAndInTheHistoryWhenJsonCannotBeWritten) {
  fill_disk_under_json();
  const std::string base = saved_run("model", 1);
  EXPECT_THAT(expect(2, {"compare", base, base}),
              AllOf(HasSubstr("--json was not written"), HasSubstr("the result is kept in"),
                    HasSubstr("model/step")));
  expect(1, {"compare", base, saved_run("model", 3)});
  EXPECT_EQ(folder_entries(path("cache/history")).size(), 2U);
}

TEST_F(KeptResults, OfARunSurviveACacheThatCannotBeWritten) {
  for (const char* blocked : {"cache/history", "cache/baselines"}) write(blocked, "");
  EXPECT_THAT(expect(0, {"run", test_repro("faults") + "/before"}),
              AllOf(HasSubstr("the result is not in the history"),
                    HasSubstr("no local baseline was stored")));
  EXPECT_GT(case_named("faults/before").value("wall_ms", 0.0), 0);
  EXPECT_THAT(expect(2, {"record", "--local", "--from", path("result.json")}),
              AllOf(HasSubstr("nothing was stored (--from"), HasSubstr("faults/before")));
}

using CommandOptions = CommandTest;

TEST_F(CommandOptions, OfMeasuringBelongToTheMeasuringCommandsAlone) {
  for (const char* option : {"--calls", "--workers"}) {
    for (const char* name : {"run", "record", "compare", "bisect", "explain"})
      EXPECT_THAT(expect(2, {name, option, "0"}), HasSubstr("is not a number above zero"));
    EXPECT_THAT(expect(2, {"list", option, "1"}), HasSubstr("unknown option of list"));
  }
}

}  // namespace
}  // namespace perfrepro
