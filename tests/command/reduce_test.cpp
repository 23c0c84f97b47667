#include "ops/reduce/cpp_program.hpp"
#include "ops/reduce/python_program.hpp"
#include "ops/reduce/recording.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Reduced : public PythonTest {
 protected:
  /// An environment with no torch, whose one package sleeps for this long.
  std::string environment(const std::string& name, const std::string& seconds) {
    EXPECT_TRUE(run_command({{"python3", "-m", "venv", "--without-pip", path(name)}}).status.ok());
    write_file_atomically(folder_entries(path(name) / "lib").at(0) / "site-packages/naps.py",
                          "import time\n"
                          "class Table:\n"
                          "    def __init__(self, columns, rate=1): self.columns = columns\n"
                          "    def sort(self): self.is_sorted = True\n"
                          "    def size(self): return 1\n"
                          "    def find(self, column, how='inner'):\n"
                          "        self.columns[column], self.is_sorted, how in ('outer',)\n"
                          "        time.sleep(" +
                              seconds + ")\n");
    return path(name);
  }

  void run_python(const Strings& words) {
    set_variable("PYTHONPATH", source_folder() / "common/harness/python");
    Strings arguments = {
        "run",
        "--keep-writes",
        "--no-history",
        "--calls",
        "1",
        "--figure",
        "(1) ms",
        "--",
        "python",
        "-c",
        "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0]); print('1 ms')"};
    arguments.insert(arguments.end(), words.begin(), words.end());
    expect_here(0, arguments);
  }

  /// Of a script that makes a `recording`.
  Recording recorded(const std::string& script) {
    write("record.py", "import json, sys, torch\n" + script +
                           "json.dump(recording.result(), open(sys.argv[1], 'w'))\n");
    run_python({"record.py", "calls.json"});
    return read_recording(JsonNode::load(path("calls.json")), 1);
  }

  void run_cases(const std::string& cases) {
    write("cases.py", cases +
                          "for name in dir():\n"
                          "    if name.startswith('bench_'): globals()[name]('cpu')\n");
    run_python({"cases.py"});
  }
};

TEST_F(Reduced, ACallIntoALibraryGetsStandInsAndNothingOfTheUsers) {
  const std::string good = environment("old", "0.002");
  const std::string bad = environment("new", "0.05");
  write("acme_job.py",
        "import naps, time\n"
        "acme = naps.Table({'acme_salary': [8675309, 2, 8675309867530986753]}, rate=0.8675309)\n"
        "acme.sort()\n"
        "start = time.time()\n"
        "acme.size(), acme.find('acme_salary', how='outer')\n"
        "print(time.time() - start)\n");
  const auto reduce = [&](int status, const std::string& candidate) {
    return expect_here(status, {"reduce", good, candidate, "-o", "out", "--no-bisect",
                                "--tolerance", "100", "--", "python", "acme_job.py"});
  };
  EXPECT_THAT(reduce(3, good), HasSubstr("there is no repro"));
  EXPECT_FALSE(fs::exists(path("out")));
  reduce(0, bad);
  EXPECT_THAT(
      read_file(path("out/repro.py")),
      AllOf(HasSubstr(R"x(y1 = naps.Table({"s0": [9000000, 2, 9000000000000000000]}, rate=0.9))x"),
            HasSubstr("y1.sort()"), HasSubstr(R"x(y1.find("s0", how="outer"))x"),
            Not(HasSubstr("size"))));
  EXPECT_EQ(result().at("files").size(), 3);
  for (const auto& file : folder_entries(path("out")))
    EXPECT_THAT(read_file(file), Not(testing::ContainsRegex("acme|8675|" + path("").string())));
  fs::copy_file(path("result.json"), path("saved.json"));
  EXPECT_THAT(reduce(2, bad), HasSubstr("nothing was changed"));
  expect_here(0, {"new", "table_find", "--from", "saved.json"});
  EXPECT_THAT(read_file(path("table_find/CMakeLists.txt")),
              HasSubstr("perfrepro_add_repro(table_find SOURCES repro.py"));
}

TEST_F(Reduced, AKnownSlowdownDoesNotFailItsComparison) {
  write("nap/nap.sh", "echo $NAP ms\n");
  const auto compare = [&](int status, const std::string& known) {
    write("nap/CMakeLists.txt",
          "perfrepro_add_repro(nap FIGURE \"([0-9]+)\" COMMAND sh nap.sh BASE current " + known +
              ")");
    return expect(status, {"compare", path("nap"), "current,env.NAP=1", "current,env.NAP=9"});
  };
  compare(1, "");
  EXPECT_THAT(compare(0, "KNOWN \"as; agreed\""), HasSubstr("known slowdown: as; agreed"));
}

TEST_F(Reduced, ACallIntoALibraryKeepsItsBackwardPassAndItsContext) {
  write("site-packages/nets.py",
        "import torch\n"
        "class Net(torch.nn.Linear):\n"
        "    def forward(self, x): return super().forward(x), None\n");
  const Recording recording = recorded(
      "sys.path.insert(0, 'site-packages')\n"
      "import nets\n"
      "from perfrepro_worker.recording.library import LibraryRecorder\n"
      "recording = LibraryRecorder()\n"
      "with torch.no_grad(): net = nets.Net(8, 6)\n"
      "recording.resume()\n"
      "net(torch.ones(4, 8))[0].sum().backward()\n"
      "with torch.no_grad(), torch.autocast('cpu', torch.bfloat16): net(torch.ones(2, 8))\n");
  const std::vector<Fragment> fragments = distinct_library_calls(recording);
  EXPECT_EQ(fragments.at(0).name(), "Net");
  const std::string cases = python_cases(fragments, {"cpu", "1"});
  EXPECT_THAT(cases,
              AllOf(HasSubstr("y1(x1)[0]"), HasSubstr("torch.autograd.backward("),
                    HasSubstr(R"(with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):)")));
  run_cases("import sys; sys.path.insert(0, 'site-packages')\n" + cases);
}

TEST_F(Reduced, ArraysKeepTheirKindAndACallThatCannotBeWrittenIsNamed) {
  write("site-packages/waves.py",
        "def mix(array, factor, none, holes):\n"
        "    assert (array.dtype, array.shape, type(factor)) == ('complex64', (4, 3), complex)\n"
        "    assert none.shape == (0, 2) and holes.shape == (3,) and array.imag.all()\n"
        "def visit(callback): pass\n");
  const Recording recording = recorded(
      "sys.path.insert(0, 'site-packages')\n"
      "import numpy, waves\n"
      "from perfrepro_worker.recording.library import LibraryRecorder\n"
      "arguments = (numpy.full((4, 3), 2 - 3j, 'complex64'), 1j, numpy.ones((0, 2)),\n"
      "             numpy.full(3, numpy.nan))\n"
      "recording = LibraryRecorder()\n"
      "recording.resume()\n"
      "waves.mix(*arguments), waves.visit(lambda: 1)\n");
  EXPECT_THAT(recording.left_out, ElementsAre("waves.visit"));
  const std::vector<Fragment> fragments = distinct_library_calls(recording);
  ASSERT_EQ(fragments.size(), 1);
  write("again.py", "import sys; sys.path.insert(0, 'site-packages')\n" +
                        python_program(fragments[0], {"cpu", "1"}) + "bench_op('cpu')()\n");
  run_python({"again.py"});
}

TEST_F(Reduced, EachCallOfTorchThatIsRecordedRunsAgainByItself) {
  const Recording recording = recorded(
      "from perfrepro_worker.recording.choice import OpRecording\n"
      "recording = OpRecording()\n"
      "table, layer = torch.nn.Embedding(50, 8), torch.nn.Linear(8, 6)\n"
      "acme = torch.compile(lambda x: x.sin().sort()[0].cos(), dynamic=False, backend='eager')\n"
      "tokens = (torch.arange(40) * 7 % 50).view(4, 10)\n"
      "@torch.jit.script\n"
      "def scripted(x): return x.cosh()\n"
      "recording.resume()\n"
      "with torch.autocast('cpu', torch.bfloat16): x = layer(table(tokens))\n"
      "left, right = acme(x.float()).transpose(0, 1).chunk(2, -1)\n"
      "y = scripted(left) * 0.8675309\n"
      "y[1:, ..., 0] = 2\n"
      "torch.conv2d(torch.ones(1, 1, 4, 4), torch.ones(1, 1, 2, 2), groups=1, dilation=2)\n"
      "(y.relu_() + right.max(0)[0]).sum().backward()\n");
  const std::vector<Fragment> fragments = distinct_ops(recording);
  const std::string cases = python_cases(fragments, {"cpu", "1"});
  for (const char* code :
       {"torch.randint(0, 32, (4, 10))", R"(with torch.autocast("cpu", torch.bfloat16):)",
        R"x(@torch.compile(dynamic=False, backend="eager"))x", "x1.mul(0.9)", "x1[1:, ..., 0] = 2",
        "[y1, y2] = x1.chunk(2, -1)", "x1.cosh()", "[y2, _] = y1.sort()",
        ".as_strided((10, 4, 3), (6, 60, 1))"})
    EXPECT_THAT(cases, HasSubstr(code));
  EXPECT_THAT(cpp_program(fragments.at(1), false).value_or(""),
              HasSubstr("at::linear(x1.to(at::kBFloat16)"));
  EXPECT_THAT(read_file(path("calls.json")), HasSubstr("{1, 1}, at::IntArrayRef{0, 0}, {2, 2})"));
  run_cases(cases);
}

}  // namespace
}  // namespace perfrepro
