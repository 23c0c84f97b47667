#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class ExplainedPython : public PythonTest {
 protected:
  /// As on a machine that has only the wheel.
  void hide_build_tools() {
    fs::create_directory(path("bin"));
    for (const auto& folder : split(environment_variable("PATH"), ':')) {
      for (const auto& program : folder_entries(folder)) {
        std::error_code is_hidden;
        if (!contains(Strings{"ninja", "make", "gmake"}, program.filename()))
          fs::create_symlink(program, path("bin") / program.filename(), is_hidden);
      }
    }
    set_variable("PATH", path("bin"));
  }

  [[nodiscard]] Json first_function() const { return result().at("functions").at(0); }

  const std::string file_ = python_file("slow_python.py");
};

TEST_F(ExplainedPython, NamesAStallThatComesOnceInTwentyCalls) {
  const std::string printed =
      expect(1, {"explain", file_ + "/stalls", "current", "current,env.SLOW=1"});
  EXPECT_EQ(first_function().at("name"), "save_progress") << printed;
  EXPECT_EQ(first_function().at("line"), 16);
  EXPECT_THAT(first_function().at("inside").get<Strings>(), ElementsAre("time.sleep"));
  EXPECT_THAT(result().value("summary", ""), HasSubstr("slow_python.py:16) accounts for"));
}

TEST_F(ExplainedPython, NamesAFunctionInAScriptsWorkerWithNoCompiler) {
  hide_build_tools();
  const std::string printed =
      expect(0, {"explain", "current,env.SLOW=1", "--budget", "4", "--", "python", file_});
  EXPECT_EQ(first_function().at("name"), "tidy") << printed;
  EXPECT_EQ(first_function().at("process"), "a DataLoader worker");
  EXPECT_THAT(json_line(result().at("ops")), HasSubstr("aten::linear"));
  EXPECT_THAT(processes_left(), IsEmpty());
}

TEST_F(ExplainedPython, NamesAnImportOfACommandThatIsTimedWhole) {
  write("outer.py", "import ours.heavy\n");
  write("ours/__init__.py", "");
  write("ours/heavy.py", "import time\ntime.sleep(0.5)\n");
  set_variable("PYTHONPATH", path(""));
  const std::string printed =
      expect(0, {"explain", "--name", "start", "--", "python", "-c", "import outer"});
  EXPECT_EQ(first_function().at("name"), "import ours.heavy") << printed;
}

TEST_F(ExplainedPython, DoesNotTakeAScriptsTopLevelForAnImport) {
  write("top.py", "import json, time\ntime.sleep(0.5)\n");
  const std::string printed = expect(0, {"explain", "--", "python", path("top.py")});
  EXPECT_EQ(first_function().at("name"), "<module>") << printed;
  EXPECT_THAT(first_function().at("inside").get<Strings>(), ElementsAre("time.sleep"));
}

TEST_F(ExplainedPython, ListsGraphBreaksTheGuardThatFailedAndWhatRunsEagerly) {
  const std::string printed = expect(0, {"explain", file_ + "/compiled", "--budget", "0.001"});
  const Json compile = result().at("compile");
  std::vector<int> lines;
  for (const auto& event : compile.at("graph_breaks")) lines.push_back(event.at("line"));
  EXPECT_THAT(lines, testing::UnorderedElementsAre(36, 42)) << printed;
  EXPECT_THAT(compile.at("recompiles").at(0).value("reason", ""), HasSubstr("== 'one'"));
  EXPECT_EQ(compile.at("fallbacks").at(0).at("function"), "repeat");
  EXPECT_GT(compile.at("compile_ms").at("Dynamo"), 0);
}

}  // namespace
}  // namespace perfrepro
