#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Running : public CommandTest {
 protected:
  static std::string allocate() { return test_repro("probe") + "/allocate"; }
  [[nodiscard]] fs::path hardware_file() const {
    return path("thresholds/" + result().at("environment").value("hardware", "") + ".json");
  }
};

TEST_F(Running, NamesEachFaultAndStillRunsTheOtherCases) {
  expect(1, {"run", test_repro("faults"), "--timeout", "10"});
  const StringMap expected = {{"before", "unchecked: "},
                              {"crashes", "error: crashed with signal 11"},
                              {"hangs", "error: hung"},
                              {"exhausts_memory", "error: out of memory"},
                              {"throws", "error: mat1 and mat2"},
                              {"never_measures", "error: the case never called test.measure"},
                              {"wrong", "wrong: relative error 0.01 against the case's reference"},
                              {"wrong_in_float32", "wrong: relative error"},
                              {"wrong_in_one_element", "wrong: relative error"},
                              {"not_a_number", "wrong: output 0 or its reference holds NaN"},
                              {"needs_gpu", "skipped: needs a GPU: it says so"},
                              {"after", "unchecked: "}};
  for (const auto& [name, start] : expected)
    EXPECT_THAT(outcome("faults/" + name), StartsWith(start));
  EXPECT_EQ(case_named("faults/after").at("check").at("reason"), "it is random");
  EXPECT_EQ(case_named("faults/after").at("processes"), 3);
}

TEST_F(Running, TellsErrorsFromSkipsByItsStatus) {
  expect(3, {"run", test_repro("faults") + "/crashes"});
  expect(77, {"run", test_repro("faults") + "/needs_gpu"});
}

TEST_F(Running, ReportsFourFiguresPhasesAndWhatWasLoaded) {
  expect(0, {"run", test_repro("probe")});
  const Json figures = case_named("probe/allocate");
  for (const char* key : {"wall_ms", "device_ms", "first_call_ms"})
    EXPECT_GT(figures.value(key, 0.0), 0) << key;
  EXPECT_NEAR(figures.value("memory_mib", 0.0), 40, 2);
  EXPECT_EQ(figures.at("phases").at(1).at("name"), "read");
  EXPECT_EQ(case_named("probe/inputs").at("check").at("passed"), true);
  const Json environment = result().at("environment");
  EXPECT_EQ(result().at("format"), 1);
  EXPECT_EQ(environment.at("threads"), "1");
  EXPECT_THAT(environment.value("hardware", ""), EndsWith("-1-thread"));
  EXPECT_THAT(environment.at("libraries").get<Strings>(), Contains(HasSubstr("libc10.so")));
}

TEST_F(Running, AppliesAStacksSettingsOverACasesPreference) {
  const std::string settings = test_repro("probe") + "/settings_batch2";
  expect(77, {"run", settings});
  EXPECT_EQ(outcome("probe/settings_batch2"), "skipped: Float [48, 16, 4, 1] benchmark 1");
  expect(
      77,
      {"run", settings, "--stack",
       "current,dtype=bf16,channels_last=on,cudnn.benchmark=off,cudnn.enabled=off,cudnn."
       "deterministic=on,"
       "cudnn.tf32=off,matmul.tf32=on,onednn.enabled=off,sdpa=math,env.OMP_WAIT_POLICY=passive"});
  EXPECT_EQ(outcome("probe/settings_batch2"), "skipped: BFloat16 [48, 1, 12, 3] benchmark 0");
  EXPECT_THAT(result().at("environment").at("settings").get<StringMap>(),
              testing::IsSupersetOf(StringMap{{"cudnn.enabled", "off"},
                                              {"cudnn.deterministic", "on"},
                                              {"cudnn.tf32", "off"},
                                              {"matmul.tf32", "on"},
                                              {"onednn.enabled", "off"},
                                              {"sdpa", "math"},
                                              {"env.OMP_WAIT_POLICY", "passive"}}));
}

TEST_F(Running, HoldsLaterRunsToTheFirstRunsBaseline) {
  const Strings run = {"run", allocate(), "--metric", "memory", "--strict"};
  EXPECT_THAT(expect(1, run), HasSubstr("a local baseline was stored"));
  EXPECT_THAT(folder_entries(path("thresholds")), IsEmpty());
  EXPECT_THAT(expect(0, run), EndsWith("no regression: 1 case within its limit\n"));
  set_variable("PROBE_MIB", "80");
  EXPECT_THAT(expect(1, run), AllOf(HasSubstr("probe/allocate regressed: peak memory is"),
                                    HasSubstr("try next:"), HasSubstr("--local")));
}

TEST_F(Running, StoresNoBaselineFromAnotherStack) {
  expect(0, {"run", allocate(), "--stack", "current,env.PROBE_MIB=80"});
  EXPECT_FALSE(fs::exists(path("cache/baselines")));
}

TEST_F(Running, RecordsAndAcceptsASlowdownOnlyWithAReason) {
  expect(0, {"record", allocate(), "--metric", "memory", "--processes", "3"});
  const fs::path file = hardware_file();
  const std::string before = read_file(file);
  expect(1, {"run", allocate(), "--stack", "current,env.PROBE_MIB=120", "--metric", "memory"});
  const Strings accept = {"record", "--from", path("result.json"), "--metric", "memory"};
  EXPECT_THAT(expect(2, accept), AllOf(HasSubstr("old limit"), HasSubstr("needs --reason")));
  EXPECT_EQ(read_file(file), before);

  Strings with_reason = accept;
  with_reason.insert(with_reason.end(), {"--reason", "a larger \"cache\""});
  expect(0, with_reason);
  const Json entry = JsonNode::load(file).raw().at("thresholds").at(0);
  EXPECT_NEAR(entry.value("limit", 0.0), 120 * 1.15, 3);
  EXPECT_EQ(entry.at("accepted").at(0).at("reason"), "a larger \"cache\"");
}

TEST_F(Running, RecordsNoNumberOfThreadsWhileAnotherNeedsAReason) {
  const Strings record = {"record", "--from", path("both.json"), "--metric", "memory"};
  expect(0, {"run", allocate(), "--metric", "memory"});
  Json both = result();
  Json other = both.at("cases").at(0);
  other["name"] = "probe/other";
  other["environment"] = {{"threads", "2"}, {"hardware", "box-2-threads"}};
  both["cases"].push_back(other);
  write_json_file(path("both.json"), both);
  for (const std::string& file :
       {both["environment"].value("hardware", ""), std::string("box-2-threads")}) {
    const fs::path tight = write("thresholds/" + file + ".json", R"({"format": 1, "thresholds": [
      {"case": "probe/allocate", "workload": "probe", "metric": "memory", "limit": 1, "unit": "MiB"},
      {"case": "probe/other", "workload": "probe", "metric": "memory", "limit": 1, "unit": "MiB"}]})");
    EXPECT_THAT(expect(2, record), HasSubstr("nothing was stored"));
    EXPECT_THAT(folder_entries(path("thresholds")), ElementsAre(tight));
    fs::remove(tight);
  }
  EXPECT_THAT(expect(0, record), HasSubstr("stored 2 limits"));
}

TEST_F(Running, AnInterruptedRecordLeavesTheFileWhole) {
  const std::string faults = test_repro("faults");
  expect(0, {"record", faults + "/before", "--processes", "3"});
  const fs::path file = hardware_file();
  const std::string before = read_file(file);
  EXPECT_EQ(interrupt_after("measuring", {"record", faults + "/before", faults + "/hangs"}), 130);
  EXPECT_EQ(read_file(file), before);
  EXPECT_EQ(result().at("interrupted"), true);
}

TEST_F(Running, RefusesMisspeltThresholdsWithTheNearestName) {
  const auto with_case = [&](const std::string& name) {
    write("thresholds/any-card.json", "{\"format\": 1, \"thresholds\": [\n{\"case\": \"" + name +
                                          R"(", "limit": 1, "unit": "s"}]})");
    return expect(2, {"run", allocate()});
  };
  EXPECT_THAT(
      with_case("probe/alocate"),
      HasSubstr("any-card.json:2: unknown case 'probe/alocate'; did you mean 'probe/allocate'?"));
  EXPECT_THAT(with_case("conv2/forward"),
              HasSubstr("any-card.json:2: unknown repro 'conv2'; did you mean 'conv2d'?"));
}

TEST_F(Running, HoldsACpuRatioOnlyAtTheThreadsThatItsReproNames) {
  const auto notes_with = [&](const char* threads) {
    run_command({{PERFREPRO_PROGRAM, "run", "varying_length/new_length", "--device", "cpu",
                  "--budget", "0.001", "--threads", threads, "--json", path("result.json")},
                 {{"TMPDIR", path("tmp")}}});
    return result().at("notes").get<Strings>();
  };
  EXPECT_THAT(notes_with("1"), IsEmpty());
  EXPECT_THAT(case_named("varying_length/same_length").at("limits"), testing::SizeIs(1))
      << "a case that is measured for another's ratio is held to its own limit";
  EXPECT_EQ(case_named("varying_length/new_length").at("limits").size(), 2U);
  EXPECT_THAT(notes_with("2"), ElementsAre(EndsWith("they are for --threads 1")));
  EXPECT_EQ(case_named("varying_length/new_length").at("limits").size(), 1U) << "the roofline";
}

TEST_F(Running, RefusesBadArgumentsWithTheNearestWord) {
  EXPECT_THAT(expect(2, {"rn"}), HasSubstr("did you mean 'run'?"));
  EXPECT_THAT(expect(2, {"run", "--budgt", "3"}), HasSubstr("did you mean '--budget'?"));
  EXPECT_THAT(expect(2, {"run", "conv2"}), HasSubstr("did you mean 'conv2d'?"));
  EXPECT_THAT(expect(2, {"run", allocate() + "s"}), HasSubstr("did you mean 'probe/allocate'?"));
  EXPECT_THAT(expect(2, {"run", "--device", "gpu"}), HasSubstr("unknown device 'gpu'"));
  EXPECT_THAT(expect(2, {"run", "--budget", "nan"}), HasSubstr("not a number above zero"));
}

TEST_F(Running, AStackThatIsNotWhatItDeclaresIsAnError) {
  expect(3, {"run", allocate(), "--stack", "current,torch=1.2.0"});
  EXPECT_THAT(outcome("probe/allocate"), StartsWith("error: the stack declares torch 1.2.0"));
}

TEST_F(Running, ComparesTwoStacksSideBySide) {
  EXPECT_THAT(expect(1, {"compare", allocate(), "current", "current,env.PROBE_MIB=120", "--metric",
                         "memory"}),
              HasSubstr("times larger on current,env.PROBE_MIB=120"));
  const Json slower = case_named("probe/allocate");
  EXPECT_EQ(slower.at("verdict"), "slower");
  EXPECT_NEAR(slower.value("ratio", 0.0), 3, 0.2);
  EXPECT_LT(slower.at("low"), slower.at("ratio"));
  EXPECT_EQ(slower.at("base").at("processes"), 3);
  EXPECT_THAT(expect(0, {"compare", allocate(), "current", "current", "--metric", "memory"}),
              HasSubstr("no case is"));
  EXPECT_EQ(outcome("probe/allocate"), "same: ");
}

TEST_F(Running, PrintsAFewLinesUnlessAskedForAll) {
  const Strings compare = {"compare",  allocate(), "current", "current,env.PROBE_MIB=120",
                           "--metric", "memory"};
  const std::string all = expect(1, compare);
  leave_out_verbose();
  const std::string brief = trim(expect(1, compare));
  EXPECT_THAT(brief, AllOf(HasSubstr("95% interval"), EndsWith(result().value("summary", "?"))));
  EXPECT_LE(split(brief, '\n').size(), 10U) << brief;
  EXPECT_THAT(all, HasSubstr("\ncandidate  current,env.PROBE_MIB=120: torch"));
  EXPECT_THAT(brief, Not(HasSubstr("\ncandidate  ")));
}

TEST_F(Running, ComparesTwoSavedResults) {
  expect(0, {"run", allocate(), "--stack", "current,env.PROBE_MIB=120", "--metric", "memory"});
  fs::rename(path("result.json"), path("old.json"));
  expect(0, {"run", allocate(), "--metric", "memory"});
  fs::rename(path("result.json"), path("new.json"));
  EXPECT_THAT(expect(0, {"compare", path("old.json"), path("new.json"), "--metric", "memory"}),
              EndsWith("not measured side by side\n"));
  EXPECT_EQ(outcome("probe/allocate"), "faster: ");
}

TEST_F(CommandTest, AThresholdsFileThatWouldBeIgnoredIsRefused) {
  write("thresholds/portable.json.txt", "{}");
  EXPECT_THAT(expect(2, {"run", "--", "true"}), HasSubstr("rename it to portable.json"));
}

TEST_F(CommandTest, AGpuOfAnotherMakerIsHiddenOnlyIfTheCpuIsAskedFor) {
  // This hides NVIDIA's. ROCm reads the same variable.
  set_variable("CUDA_VISIBLE_DEVICES", "77");
  for (const auto& [stack, shown] : {std::pair("current", 177), {"current,cuda=none", 1}}) {
    expect(0, {"run", "--stack", stack, "--name", "env", "--figure", "value (\\d+)",
               "--lower-is-better", "--processes", "1", "--", "sh", "-c",
               "echo value 1$CUDA_VISIBLE_DEVICES"});
    EXPECT_EQ(case_named("env/figure").at("wall_ms"), shown);
  }
}

}  // namespace
}  // namespace perfrepro
