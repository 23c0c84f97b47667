#include <thread>

#include "support/version.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class PythonKinds : public PythonTest {
 protected:
  static std::string kind(const std::string& name) { return python_file("kinds.py/" + name); }
};

TEST_F(PythonKinds, ADataLoadersWorkerSurvivesTakingTurns) {
  for (const std::string name : {"forked_loader", "spawned_loader"}) {
    expect(0, {"compare", kind(name), "current", "current", "--budget", "0.001"});
    EXPECT_THAT(outcome("kinds/" + name), StartsWith("inconclusive: after 1 process a side"));
    EXPECT_THAT(processes_left(), IsEmpty());
  }
}

TEST_F(PythonKinds, ALeakIsLargerByMemory) {
  EXPECT_THAT(expect(1, {"compare", kind("leak"), "current", "current,env.CHANGED=1", "--metric",
                         "memory"}),
              HasSubstr("on the candidate, memory grows by"));
  EXPECT_NEAR(case_named("kinds/leak").at("candidate").value("memory_growth_mib", 0.0), 0.25, 0.02);
}

TEST_F(PythonKinds, OneNanOnOneSideIsWrong) {
  expect(1, {"compare", kind("nan"), "current", "current,env.CHANGED=1"});
  EXPECT_THAT(outcome("kinds/nan"), StartsWith("wrong: on the candidate: output 0 holds NaN"));
}

TEST_F(PythonKinds, CoroutinesAndGeneratorsRunToTheirEnd) {
  expect(77, {"run", kind("coroutine"), kind("generator"), kind("async_generator")});
  for (const std::string name : {"coroutine", "generator", "async_generator"})
    EXPECT_EQ(outcome("kinds/" + name), "skipped: it ran to its end");
}

TEST_F(PythonKinds, AStacksPrecisionWinsOrIsAnErrorAndNoneLingers) {
  expect(0, {"run", python_file("precision.py"), "--budget", "0.001"});
  EXPECT_EQ(outcome("precision/medium"), "skipped: medium");
  EXPECT_EQ(outcome("precision/after_medium"), "skipped: highest");
  expect(3, {"run", python_file("precision.py"), "--stack",
             "current,cudnn.tf32=off,matmul.tf32=off", "--budget", "0.001"});
  EXPECT_EQ(outcome("precision/medium"), "skipped: highest");
  // Before PyTorch 2.9 there is no such interface.
  if (!(Version(result().at("environment").value("torch", "")) < Version("2.9"))) {
    EXPECT_EQ(outcome("precision/new_interface"), "skipped: ieee");
  }
  EXPECT_THAT(outcome("precision/in_the_call"),
              StartsWith("error: the stack's setting cudnn.tf32=off did not hold"));
}

TEST_F(PythonKinds, EachProcessImportsForItself) {
  const fs::path file =
      write("model.py", "import neighbour\ndef bench_a(device): return neighbour.call\n");
  write("neighbour.py",
        "import os\nopen(os.environ['KINDS_LOG'], 'a').write('.')\ncall = lambda: None\n");
  set_variable("KINDS_LOG", write("log", ""));
  expect(0, {"run", file, "--metric", "memory", "--keep-writes"});
  EXPECT_EQ(case_named("model/a").at("processes"), 3);
  EXPECT_EQ(read_file(path("log")), "....") << "one more lists the cases";
  EXPECT_FALSE(fs::exists(path("__pycache__")));
}

TEST_F(PythonKinds, NoProcessOutlivesAKilledCommand) {
  set_variable("KINDS_LOG", path("log"));
  Command started = command({"run", kind("leaves_children"), "--keep-writes"});
  started.arguments.insert(started.arguments.begin(), {"sh", "-c", "echo $$; exec \"$@\"", "sh"});
  Child child(started);
  const int pid = std::stoi(child.next_line(60).value().text);
  while (!child.ended() && try_read_file(path("log")).value_or("").empty()) child.next_line(0.1);
  EXPECT_GE(processes_left().size(), 4U);
  kill(pid, SIGKILL);
  for (int tries = 0; tries < 600 && !processes_left().empty(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_THAT(processes_left(), IsEmpty());
}

}  // namespace
}  // namespace perfrepro
