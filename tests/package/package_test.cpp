#include "tests/package/package_fixture.hpp"

namespace perfrepro {
namespace {

class Packaged : public PackageTest {
 protected:
  void configure(const Strings& options) {
    Strings arguments = {PERFREPRO_CMAKE,
                         "-S",
                         source_folder() / "tests" / "consumer",
                         "-B",
                         path("build"),
                         "-DPERFREPRO_THRESHOLDS=" + path("thresholds").string()};
    arguments.insert(arguments.end(), options.begin(), options.end());
    expect_of(true, arguments);
  }

  /// Each test's name, with its properties as JSON text.
  StringMap registered_tests() {
    StringMap tests;
    const auto listing =
        run_command({{PERFREPRO_CTEST, "--test-dir", path("build"), "--show-only=json-v1"}});
    for (const auto& test : JsonNode::parse(listing.output, "ctest").items_of("tests")) {
      tests[test.text_of("name")] = json_line(test.at("properties").raw());
    }
    return tests;
  }

  void configure_with_fetch() {
    // A repository of the working tree as it is now, which need not be a git checkout.
    const fs::path origin = path("origin");
    fs::create_directories(origin);
    for (const char* entry :
         {"CMakeLists.txt", "cmake", "common", "matrix", "repros", "thresholds"}) {
      fs::copy(source_folder() / entry, origin / entry, fs::copy_options::recursive);
    }
    expect_of(true, {"git", "-C", origin, "init", "--quiet", "--initial-branch", "main"});
    expect_of(true, {"git", "-C", origin, "add", "."});
    expect_of(true, {"git", "-C", origin, "-c", "user.name=test", "-c", "user.email=", "commit",
                     "--quiet", "--message", "all"});
    // As C++20, which the project promises to build as too.
    configure({"-DFETCH_FROM=file://" + origin.string(), "-DCMAKE_CXX_STANDARD=20"});
  }

  void pretend_gpus(const std::string& listing) {
    fs::permissions(write("bin/nvidia-smi", "#!/bin/sh\nprintf '" + listing + "'\n"),
                    fs::perms::owner_all);
    set_variable("PATH", path("bin").string() + ":" + environment_variable("PATH"));
  }
};

TEST_F(Packaged, RunsAndComparesWithNothingOfTheCheckout) {
  const std::string program = unpacked() / "bin" / "perfrepro";
  expect_of(true, {program, "run", "conv_transpose1d", "--json", path("result.json")});
  EXPECT_THAT(result().at("environment").at("libraries").get<Strings>(),
              Contains((unpacked() / "lib/perfrepro/libperfrepro_driver.so").string()));
  expect_of(true, {program, "compare", "conv_transpose1d", "current", "current", "--metric",
                   "memory", "--tolerance", "900"});
  EXPECT_EQ(result().at("environment").at("threads"), "1") << "the repro's own default";
  expect_of(true, {program, "report", "-o", path("report.html")});
  const std::string commands =
      read_file(folder_entries(path("cache/builds")).at(0) / "compile_commands.json");
  EXPECT_THAT(replace_all(commands, unpacked().string(), ""),
              Not(HasSubstr((source_folder() / "common").string())));
}

TEST_F(Packaged, RegistersEachReproOnEachStackAndAgainstTheBase) {
  pretend_gpus("");
  configure({"-DCMAKE_PREFIX_PATH=" + unpacked().string(),
             "-DPERFREPRO_STACKS=pull-request;current,cudnn=9.14",
             "-DPERFREPRO_BASE_STACK=cpu-2.10"});
  const StringMap tests = registered_tests();
  EXPECT_EQ(tests.size(), 8U);
  EXPECT_THAT(tests.at("history:cpu-2.14"), HasSubstr(R"("DEPENDS","value":["own@cpu-2.14"])"));
  EXPECT_THAT(tests.at("own@cpu-2.10"),
              AllOf(HasSubstr(R"(["cpu","cpu-2.10","mine"])"), HasSubstr("RUN_SERIAL")));
  EXPECT_THAT(tests.at("own@cpu-2.14:vs:cpu-2.10"),
              HasSubstr(R"(["compare","cpu","cpu-2.14","mine"])"));
  EXPECT_THAT(tests.at("own@current,cudnn=9.14"),
              HasSubstr(R"(["cuda","current,cudnn=9.14","mine"])"));
}

TEST_F(Packaged, IsFoundInABuildTreeWhoseCommandIsOnThePath) {
  set_variable("PATH", fs::path(PERFREPRO_PROGRAM).parent_path().string() + ":" +
                           environment_variable("PATH"));
  configure({});
  EXPECT_EQ(read_file(path("build/perfrepro/command.txt")), PERFREPRO_PROGRAM);
  EXPECT_EQ(registered_tests().count("own@current"), 1U);
}

TEST_F(Packaged, RefusesAStackByAPathThatItsTestsWouldNotFind) {
  write("envs/new/pyvenv.cfg", "");
  set_variable("PWD", path(""));
  EXPECT_THAT(expect_of(false, {PERFREPRO_CMAKE, "-S", source_folder() / "tests" / "consumer", "-B",
                                path("build"), "-DCMAKE_PREFIX_PATH=" + unpacked().string(),
                                "-DPERFREPRO_STACKS=envs/new,sdpa=math"}),
              HasSubstr("envs/new by its"));
}

TEST_F(Packaged, ABaseOfKeysIsSetOnTheStackThatIsTested) {
  pretend_gpus("");
  write("own/model.py", "def bench_ones(device):\n    return lambda: 1\n");
  write("own/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(own CXX)\nenable_testing()\n"
        "find_package(perfrepro REQUIRED)\n"
        "perfrepro_add_repro(keys SOURCES model.py BASE pkg.timm=1.0)\n"
        "perfrepro_add_repro(release SOURCES model.py BASE torch=2.8.0,pkg.timm=1.0)\n");
  expect_of(true, {PERFREPRO_CMAKE, "-S", path("own"), "-B", path("build"),
                   "-DCMAKE_PREFIX_PATH=" + unpacked().string(),
                   "-DPERFREPRO_STACKS=current;cpu-2.10,pkg.timm=1.1,sdpa=math"});
  const StringMap tests = registered_tests();
  for (const char* name :
       {"keys@current:vs:current,pkg.timm=1.0",
        "keys@cpu-2.10,pkg.timm=1.1,sdpa=math:vs:cpu-2.10,sdpa=math,pkg.timm=1.0",
        "release@current:vs:torch=2.8.0,pkg.timm=1.0"})
    EXPECT_EQ(tests.count(name), 1U) << name;
}

TEST_F(Packaged, KeepsUsersTextAsText) {
  pretend_gpus("");
  const std::string odd = R"($<BOOL:1> ${x} @x@ "q" 'q' [a] \n #;b)";
  write("own/model.py", "def bench_ones(device):\n    return lambda: 1\n");
  write("own/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(own CXX)\nenable_testing()\n"
        "find_package(perfrepro REQUIRED)\nperfrepro_add_repro(mine SUMMARY [=[" +
            odd + " [\\]=] SOURCES model.py LABELS \"one;$<BOOL:1>\")\n");
  const std::string stack = "current,env.A=" + odd;
  const std::string base = "current,env.B=" + odd + " [\\";
  expect_of(true, {PERFREPRO_CMAKE, "-S", path("own"), "-B", path("build"),
                   "-DCMAKE_PREFIX_PATH=" + unpacked().string(),
                   "-DPERFREPRO_STACKS=" + replace_all(stack, ";", "\\;") + ";current",
                   "-DPERFREPRO_BASE_STACK=" + base, "-DPERFREPRO_SHARE=env.A,env.B"});
  EXPECT_EQ(JsonNode::load(path("build/perfrepro/declarations/mine.json")).text_of("summary"),
            odd + " [\\");
  const auto listing =
      run_command({{PERFREPRO_CTEST, "--test-dir", path("build"), "--show-only=json-v1"}});
  const auto tests = JsonNode::parse(listing.output, "ctest").items_of("tests");
  ASSERT_EQ(tests.size(), 6U);
  EXPECT_THAT(tests[4].texts_of("command"), Contains(stack));
  EXPECT_EQ(tests[0].text_of("name"), "mine@" + stack);
  EXPECT_THAT(tests[0].texts_of("command"), Contains(stack));
  EXPECT_THAT(tests[0].items_of("properties").at(0).texts_of("value"),
              ElementsAre("$<BOOL:1>", "cpu", stack, "one"));
  EXPECT_THAT(tests[1].texts_of("command"), AllOf(Contains(base), Contains(stack)));
}

TEST_F(Packaged, CTestEndsWithTheTestsThatCouldNotTell) {
  pretend_gpus("");
  write("own/model.py", "def bench_ones(device):\n    return lambda: 1\n");
  write("own/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(own CXX)\nenable_testing()\n"
        "find_package(perfrepro REQUIRED)\nperfrepro_add_repro(mine SOURCES model.py)\n"
        "perfrepro_add_repro(on_gpu SOURCES model.py DEVICE cuda)\n");
  expect_of(true, {PERFREPRO_CMAKE, "-S", path("own"), "-B", path("a build"),
                   "-DCMAKE_PREFIX_PATH=" + unpacked().string(),
                   "-DPERFREPRO_TEST_OPTIONS=--budget;0.001"});
  const auto run_test = [&](const char* name) {
    return expect_of(true, {PERFREPRO_CTEST, "--test-dir", path("a build"), "-R", name});
  };
  const std::string printed = run_test("mine");
  if (includes(printed, "Skipped")) PERFREPRO_SKIP_OUTSIDE_CI("`current` has no Python");
  EXPECT_THAT(printed, AllOf(HasSubstr("with no verdict"), HasSubstr("mine/ones went unchecked")));
  EXPECT_THAT(run_test("on_gpu"),
              AllOf(HasSubstr("nothing was checked"), Not(HasSubstr("mine/ones"))));
}

TEST_F(Packaged, LongRunOfAPythonFileAndAReplayAsTests) {
  write("own/model.py",
        "import torch\ndef bench_ones(device):\n    return lambda: torch.ones(9)\n");
  write("own/ops.json", R"({"format": 1, "kind": "replay", "traced_on": "cpu", "ops": [
      {"name": "relu", "op": "relu", "count": 2, "arguments": [{"tensor": "float32", "shape": [9]}]}]})");
  write(
      "own/CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.25)\nproject(own "
      "CXX)\nenable_testing()\nfind_package(perfrepro REQUIRED)\n"
      "perfrepro_add_repro(mine SOURCES model.py)\nperfrepro_add_repro(theirs SOURCES ops.json)\n");
  expect_of(true, {PERFREPRO_CMAKE, "-S", path("own"), "-B", path("build"),
                   "-DCMAKE_PREFIX_PATH=" + unpacked().string(),
                   "-DPERFREPRO_TEST_OPTIONS=--budget;0.001"});
  EXPECT_THAT(expect_of(true, {PERFREPRO_CTEST, "--test-dir", path("build"), "-V"}),
              AllOf(testing::AnyOf(HasSubstr("mine/ones"), HasSubstr("is a LibTorch alone")),
                    HasSubstr("theirs/total: the sum of 1 op")));
}

TEST_F(Packaged, GivesEachTestItsOwnOfSeveralGpus) {
  pretend_gpus("GPU 0: A\\nGPU 1: A\\n");
  configure(
      {"-DCMAKE_PREFIX_PATH=" + unpacked().string(), "-DPERFREPRO_STACKS=cu100-1.2;cu101-1.3"});
  EXPECT_THAT(registered_tests().at("own@cu100-1.2"),
              AllOf(HasSubstr("RESOURCE_GROUPS"), Not(HasSubstr("RUN_SERIAL"))));
  set_variable("CUDA_VISIBLE_DEVICES", "");
  EXPECT_THAT(expect_of(true, {PERFREPRO_CTEST, "--test-dir", path("build"), "-j2", "-V"}),
              AllOf(HasSubstr("CTest gave this test GPU 0"),
                    HasSubstr("CTest gave this test GPU 1"), HasSubstr("Skipped")));
}

TEST_F(Packaged, CanBeFetchedFromGit) {
  configure_with_fetch();
  EXPECT_THAT(registered_tests(),
              ElementsAre(testing::Key("history:current"), testing::Key("own@current")));
}

TEST_F(Packaged, LongBuildAsFetched) {
  configure_with_fetch();
  expect_of(true, {PERFREPRO_CMAKE, "--build", path("build"), "--parallel", "2"});
  EXPECT_THAT(expect_of(true, {PERFREPRO_CTEST, "--test-dir", path("build"), "-L", "mine", "-V"}),
              HasSubstr("own/add"));
}

TEST_F(Packaged, ListsCiJobsFromTheMatrixAlone) {
  const fs::path matrix = write("stacks.json", R"({"format": 1, "stacks": [
      {"name": "a", "tiers": ["t"], "torch": "2.3", "cuda": "none", "base": "b"},
      {"name": "b", "tiers": ["t"], "torch": "2.3", "cuda": "12.1"}, {"name": "c", "torch": "2.3"}]})");
  const auto jobs = [&](const char* option) {
    return expect_of(
        true, {PERFREPRO_CMAKE, "-DSTACKS=t", "-DMATRIX=" + matrix.string(), "-DAS=json", option,
               "-P", unpacked() / "share/perfrepro/ci/matrix_jobs.cmake"});
  };
  EXPECT_EQ(jobs("-DDEVICE=cpu"), "[{\"stack\":\"a\",\"base\":\"b\"}]\n");
  EXPECT_EQ(jobs("-DDEVICE=cuda"), "[{\"stack\":\"b\",\"base\":\"\"}]\n");
}

}  // namespace
}  // namespace perfrepro
