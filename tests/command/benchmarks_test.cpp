#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// What is timed here is sleeps, so a time has a lower bound on any machine.
class UsersBenchmarks : public PythonTest {
 protected:
  std::string run(int status, Strings arguments) {
    arguments.insert(arguments.begin(), {"run", "--processes", "2"});
    return expect_here(status, arguments);
  }

  [[nodiscard]] Strings case_names() const {
    Strings names;
    const Json saved = result();
    for (const auto& entry : saved.at("cases")) names.push_back(entry.at("name"));
    return names;
  }

  [[nodiscard]] double wall_ms(const std::string& name) const {
    return case_named(name).at("wall_ms");
  }
};

TEST_F(UsersBenchmarks, AScriptsOwnTimersAreCases) {
  run(0, {"--name", "own", "--", "python", python_file("own_timers.py")});
  EXPECT_THAT(case_names(),
              ElementsAre("own/whole", "own/line28[milliseconds=2]", "own/line28[milliseconds=20]",
                          "own/line15_from_line31", "own/line15_from_line33", "own/line35"));
  EXPECT_GE(wall_ms("own/line28[milliseconds=20]"), 20);
  EXPECT_GE(wall_ms("own/line15_from_line33"), 30);
  EXPECT_GE(wall_ms("own/line35"), 4);
  EXPECT_EQ(case_named("own/line35").at("calls"), 5);
}

TEST_F(UsersBenchmarks, ATimerAroundEachStepCountsItsSamplesAndATrivialOneIsNoCase) {
  write("train.py",
        "import time, torch\n"
        "model = torch.nn.Linear(4, 4)\n"
        "optimizer = torch.optim.SGD(model.parameters(), lr=0.01)\n"
        "for _ in range(20):\n"
        "    start = time.time()\n"
        "    waited = time.time() - start\n"
        "    model(torch.ones(8, 4)).sum().backward(); optimizer.step(); time.sleep(0.05)\n"
        "    print(time.time() - start)\n");
  run(0, {"--", "python", "train.py"});
  EXPECT_THAT(case_names(), ElementsAre("train/job", "train/step", "train/line8"));
  EXPECT_EQ(case_named("train/line8").at("items"), 8);
}

TEST_F(UsersBenchmarks, ATimerThatPicksItsOwnCountIsTheOnlyCase) {
  run(0, {"--", "python", "-m", "timeit", "-r", "1", "import time; time.sleep(0.03)"});
  EXPECT_THAT(case_names(), ElementsAre("timeit/statement"));
  EXPECT_GE(wall_ms("timeit/statement"), 30);
}

TEST_F(UsersBenchmarks, ATrainingThatBeginsWithSuchATimerIsStillAJob) {
  write("train.py",
        "import time, timeit, torch\n"
        "timeit.Timer(lambda: time.sleep(0.2)).autorange()\n"
        "model = torch.nn.Linear(4, 4)\n"
        "optimizer = torch.optim.SGD(model.parameters(), lr=0.01)\n"
        "while True:\n"
        "    model(torch.ones(8, 4)).sum().backward(); optimizer.step(); time.sleep(0.05)\n");
  run(0, {"--budget", "12", "--", "python", "train.py"});
  EXPECT_THAT(case_names(), ElementsAre("train/job", "train/step"));
}

TEST_F(UsersBenchmarks, TheFirstReadingCountsIfTheProgramCannotLeaveItOut) {
  write("sums.py",
        "import time\n"
        "total = 0\n"
        "for i in range(2):\n"
        "    start = time.time(); time.sleep(0.6 * (i == 0))\n"
        "    total += time.time() - start\n"
        "for i in range(4):\n"
        "    start = time.time()\n"
        "    if i == 1: total = 0\n"
        "    total += 1e3 * (time.time() - start)\n");
  run(0, {"--", "python", "sums.py"});
  EXPECT_EQ(case_named("sums/line5").at("calls"), 2);
  EXPECT_GE(wall_ms("sums/line5"), 300);
  EXPECT_EQ(case_named("sums/line9").at("calls"), 3);
}

TEST_F(UsersBenchmarks, TwoScriptsReachEachTimerTogether) {
  // What is written to a compile cache is kept.
  const fs::path log = write("cache/log", "");
  set_variable("NUMBA_CACHE_DIR", log.parent_path());
  write("turns.py",
        "import os, time\n"
        "for size in [1, 2, 3]:\n"
        "    start = time.time(); time.sleep(0.06)\n"
        "    print(size, end='', file=open(os.environ['NUMBA_CACHE_DIR'] + '/log', 'a'))\n"
        "    print(time.time() - start)\n");
  expect_here(0, {"compare", "current", "current", "--tolerance", "900", "--budget", "0.001", "--",
                  "python", "turns.py"});
  EXPECT_THAT(read_file(log), StartsWith("123112233"));
}

TEST_F(UsersBenchmarks, PytestsBenchmarksAreCasesAndAFailureSpoilsOnlyItsOwn) {
  write("test_mine.py",
        "import time, pytest\n"
        "@pytest.mark.parametrize('ms', [2, 9])\n"
        "def test_nap(benchmark, ms): benchmark(time.sleep, ms / 1e3)\n"
        "def test_broken(benchmark): raise ValueError('no data')\n"
        "def test_plain(): time.sleep(0.02)\n");
  run(3, {"--with", "pytest-benchmark", "test_mine.py"});
  const std::string prefix = "test_mine/test_mine.py::test_";
  EXPECT_THAT(case_names(), ElementsAre(prefix + "nap[2]", prefix + "nap[9]", prefix + "broken"));
  EXPECT_GE(wall_ms(prefix + "nap[9]"), 9);
  EXPECT_THAT(outcome(prefix + "broken"), StartsWith("error: it failed"));
  run(0, {"--with", "pytest-benchmark", "--", "pytest", "test_mine.py", "-k", "plain"});
  EXPECT_GE(wall_ms(prefix + "plain"), 20);
}

TEST_F(UsersBenchmarks, AnAsvSuiteIsComparedCaseByCase) {
  write("asv.conf.json", "{\n// \"benchmark_dir\": \"other\",\n\"benchmark_dir\": \"speed\"}");
  write("speed/__init__.py", "");
  write("speed/naps.py",
        "import time\n"
        "class Naps:\n"
        "    params = [0, 3]\n"
        "    def setup_cache(self): return 1e3\n"
        "    def setup(self, unit, ms):\n"
        "        if not ms: raise NotImplementedError\n"
        "        self.naps = [ms / unit]\n"
        "    def time_nap(self, unit, ms): time.sleep(self.naps.pop())\n");
  expect_here(0, {"compare", ".", "current", "current", "--tolerance", "900", "--budget", "0.001"});
  EXPECT_THAT(case_names(), ElementsAre("asv/naps.Naps.time_nap(3)"));
  EXPECT_GE(case_named(case_names().at(0)).at("base").at("wall_ms"), 3);
}

TEST_F(UsersBenchmarks, ANotebooksCellsAndMagicsAreCases) {
  const auto cell = [](const char* source) {
    return Json{{"cell_type", "code"}, {"source", source}};
  };
  const Json cells = {cell("import time\ntime.sleep(0.02)"),
                      {{"cell_type", "markdown"}, {"source", "words"}},
                      cell("%timeit -r1 time.sleep(0.05)")};
  write("notes.ipynb", json_line({{"cells", cells}}));
  run(0, {"--with", "ipython", "notes.ipynb"});
  EXPECT_THAT(case_names(), ElementsAre("notes/cell1", "notes/cell2_line1"));
  EXPECT_GE(wall_ms("notes/cell1"), 20);
  EXPECT_THAT(run(3, {write("broken.ipynb", "{")}), HasSubstr("is not a notebook"));
}

TEST_F(UsersBenchmarks, TwoCommandsAreComparedByARateThatIsKnownByItsUnit) {
  expect_here(1, {"compare", "--figure", "([0-9]+) samples", "--", "echo", "1000 samples/s",
                  "--versus", "echo", "250 samples/s"});
  EXPECT_EQ(case_named("echo/figure").at("ratio"), 4);
  EXPECT_THAT(expect_here(1, {"explain", "--figure", "([0-9]+) samples", "--", "echo",
                              "1000 samples/s", "--versus", "echo", "250 samples/s"}),
              HasSubstr("4.00 times slower"));
  EXPECT_THAT(run(3, {"--figure", "score (.*)", "--", "echo", "score 5"}),
              HasSubstr("add --higher-is-better or --lower-is-better"));
}

TEST_F(UsersBenchmarks, SeveralFiguresComeFromOutputAndFromAFile) {
  write("load.sh", "echo took 2 s; echo '{\"latency_us\": {\"p99\": 500}}' > $1\n");
  run(0, {"--figure", "all=took (\\d+)", "--figure", "p99={scratch}/out.json#/latency_us/p99", "--",
          "sh", "load.sh", "{scratch}/out.json"});
  EXPECT_EQ(wall_ms("load/all"), 2000);
  EXPECT_EQ(wall_ms("load/p99"), 0.5);
}

TEST_F(UsersBenchmarks, AServerIsStartedForItsLoadAndFailedRequestsDoNotCount) {
  write("page", "7 ms\n");
  write("load.py",
        "import sys, urllib.request as web\n"
        "opener = web.build_opener(web.ProxyHandler({}))\n"
        "print(opener.open(sys.argv[1]).read().decode(), *sys.argv[2:], sep='')\n");
  const auto serve = [&](int status, const std::string& server, const char* last_line) {
    return run(status, {"--name", "web", "--serve", server, "--ready", "http://127.0.0.1:{port}/",
                        "--figure", "p50=(\\d+) ms", "--", "python", "load.py",
                        "http://127.0.0.1:{port}/page", last_line});
  };
  const std::string server = "python -m http.server --bind 127.0.0.1 {port}";
  serve(0, server, "");
  EXPECT_EQ(wall_ms("web/p50"), 7);
  EXPECT_THAT(serve(3, server, "Non-2xx responses: 3"), HasSubstr("requests failed"));
  EXPECT_THAT(serve(3, "false", ""), HasSubstr("before it was ready"));
  expect_here(0, {"compare", "current", "current", "--name", "web", "--serve", server, "--ready",
                  "http://127.0.0.1:{port}/", "--figure", "p50=(\\d+) ms", "--", "python",
                  "load.py", "http://127.0.0.1:{port}/page"});
  EXPECT_THAT(outcome("web/p50"), StartsWith("same"));
}

}  // namespace
}  // namespace perfrepro
