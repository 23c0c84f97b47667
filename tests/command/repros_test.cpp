#include "model/files/threshold_store.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Repros : public CommandTest {
 protected:
  std::string program_of(const std::string& workload) {
    return trim(run_command(command({"build", workload})).output);
  }
};

class EachRepro : public Repros, public testing::WithParamInterface<const char*> {};

TEST_P(EachRepro, GivesTheRightResults) {
  const Completed checks = run_command({{program_of(GetParam()), "--check"}});
  EXPECT_TRUE(checks.status.ok()) << checks.log;
  EXPECT_THAT(checks.log, HasSubstr("[       OK ]"));
}

INSTANTIATE_TEST_SUITE_P(Shipped, EachRepro,
                         testing::Values("conv2d", "conv_transpose1d", "conv_transpose2d",
                                         "cross_map_lrn2d", "itracker", "resnet50", "mm",
                                         "varying_length", "attention_5d"),
                         [](const auto& named) { return named.param; });

TEST_F(Repros, HaveEveryCaseThatTheCommittedThresholdsName) {
  EXPECT_THAT(expect(0, {"list", "--json", path("result.json")}),
              HasSubstr("conv2d/reported_loop_batch1 (cpu only)"));
  const ThresholdStore store({source_folder() / "thresholds"});
  const Json listed = result();
  for (const auto& repro : listed.at("repros")) {
    Strings cases;
    ASSERT_THAT(repro.at("cases").get<std::vector<Json>>(), Not(IsEmpty())) << repro.at("name");
    for (const auto& entry : repro.at("cases")) cases.push_back(entry.at("name"));
    EXPECT_NO_THROW(store.require_known_cases(repro.at("name"), cases));
  }
}

TEST_F(Repros, LongCountOfParametersEqualsTorchvisions) {
  const auto label_of = [&](const char* repro, const std::string& filter) {
    return run_command({{program_of(repro), "--device=cpu", "--benchmark_min_time=0.001",
                         "--benchmark_filter=" + filter}})
        .log;
  };
  EXPECT_THAT(label_of("resnet50", "train"), HasSubstr(" 25557032 parameters"));
  EXPECT_THAT(label_of("input_pipeline", "efficientnet"), HasSubstr(" 19341616 parameters"));
}

TEST_F(Repros, LoadTheSameImagesFromFilesAndFromShards) {
  const Completed checks = run_command({{program_of("input_pipeline"), "--gtest_filter=*_warm"}});
  EXPECT_THAT(checks.log, HasSubstr("[  PASSED  ] 2 tests"));
}

TEST_F(Repros, AreGoogleBenchmarkPrograms) {
  const Completed run =
      run_command({{program_of(test_repro("probe")), "--device=cpu", "--benchmark_filter=allocate",
                    "--benchmark_format=json", "--benchmark_repetitions=2"}});
  const Json report = Json::parse(run.output);
  EXPECT_EQ(report.at("context").at("device"), "cpu");
  EXPECT_EQ(report.at("benchmarks").at(1).at("name"), "probe/allocate/manual_time");
  EXPECT_NEAR(report.at("benchmarks").at(1).value("memory_mib", 0.0), 40, 2);
}

TEST_F(Repros, FailTheirGoogleTestCheckWhenWrong) {
  const Completed run =
      run_command({{program_of(test_repro("faults")), "--device=cpu", "--gtest_filter=*.wrong"}});
  EXPECT_EQ(run.status.code, 1);
  EXPECT_THAT(run.log, HasSubstr("[  FAILED  ] faults.wrong"));
}

TEST_F(Repros, ANewOneRunsAtOnceAndABrokenOneFailsAlone) {
  const fs::path before = fs::current_path();
  fs::current_path(path("tmp"));
  expect(0, {"new", "mine"});
  EXPECT_THAT(expect(2, {"new", "mine"}), HasSubstr("exists"));
  EXPECT_THAT(expect(2, {"new", "../out"}), HasSubstr("cannot name a repro"));
  write("tmp/mine/repro.cpp", read_file(path("tmp/mine/repro.cpp")) +
                                  "PERFREPRO_CASE(sorts, test) {\n"
                                  "  const auto input = test.randn({64});\n"
                                  "  test.measure([&] { return at::sort(input); });\n}\n");
  // The error is in our header, and the user's line comes before it.
  write("tmp/broken/repro.cpp",
        "#include <perfrepro/repro.hpp>\n"
        "PERFREPRO_CASE(a, test) { test.measure([] { return 1; }); }\n");
  write("tmp/broken/CMakeLists.txt", "perfrepro_add_repro(broken SOURCES repro.cpp)\n");
  write("tmp/future/CMakeLists.txt",
        "perfrepro_add_repro(future SOURCES ../broken/repro.cpp MIN_TORCH 99.1)\n");
  expect(3, {"run", "./broken", "./mine", "./future"});
  fs::current_path(before);
  EXPECT_THAT(outcome("broken"),
              AllOf(StartsWith("error: it does not build"), HasSubstr("repro.cpp:2:")));
  EXPECT_THAT(outcome("mine/sorts"), StartsWith("unchecked"));
  EXPECT_THAT(outcome("mine/forward"), StartsWith("unchecked"));
  EXPECT_THAT(outcome("future"), StartsWith("skipped: needs LibTorch 99.1"));
}

}  // namespace
}  // namespace perfrepro
