#include "judge/recording.hpp"
#include "model/files/threshold_store.hpp"
#include "report/markdown.hpp"
#include "studies/baseline.hpp"
#include "tests/helpers.hpp"
#include "workloads/workload.hpp"

namespace perfrepro {
namespace {

class CaseIdentity : public InScratchFolder {
 protected:
  CaseIdentity() {
    for (const char* file : {"a/model.py", "b/model.py"}) write(file, "def bench_step(): pass");
  }

  static RunResult run_of(const std::string& file, double wall) {
    RunResult result;
    result.measured = {"current", {{{"hardware", "box"}, {"device", "cpu"}}, {}, {}}};
    result.cases.push_back({measured("model/step", {wall, wall, wall})});
    result.workload_files = {{"model", file}};
    return result;
  }

  [[nodiscard]] ThresholdStore store() const { return ThresholdStore({path("thresholds")}); }
  [[nodiscard]] static Environment box() { return run_of("", 1).measured.environment; }

  void record(const std::string& file, double wall) const {
    const RunResult result = run_of(path(file), wall);
    RecordRequest request{Metric::wall, 1.0};
    request.folder = path("thresholds");
    update_thresholds(store().hardware_file(box()), result, [&](Thresholds& own) {
      return record_limits(own, result, {"model/step"}, request).at(0).is_recorded();
    });
  }

  [[nodiscard]] Numbers limits_of(const std::string& file,
                                  const std::string& name = "model") const {
    Numbers limits;
    for (const auto& threshold : store().in_force(name, path(file), box())) {
      EXPECT_EQ(threshold.case_name, name + "/step");
      limits.push_back(threshold.limit);
    }
    return limits;
  }

  static void write_entry(const fs::path& file, const std::string& name,
                          const std::string& workload) {
    write_file_atomically(
        file, R"({"format": 1, "thresholds": [{"limit": 7, "unit": "ms", "case": ")" + name +
                  R"(/step", "workload": ")" + workload + "\"}]}");
  }

  std::string name_of_workload(const std::string& file) {
    return select_workloads({}, {}, {write(file, "bench_")}, {}).at(0).name();
  }
};

TEST_F(CaseIdentity, EachFileKeepsItsOwnLocalBaseline) {
  for (RunResult result : {run_of(path("a/model.py"), 10), run_of(path("b/model.py"), 100),
                           run_of(path("a/model.py"), 30)})
    update_baselines(result, store(), Metric::wall);
  EXPECT_THAT(limits_of("a/model.py"), ElementsAre(14));
  EXPECT_THAT(limits_of("b/model.py"), ElementsAre(140));
}

TEST_F(CaseIdentity, EachFileKeepsItsOwnRecordedLimits) {
  record("a/model.py", 1);
  EXPECT_THAT(limits_of("b/model.py"), IsEmpty());
  EXPECT_THAT(store().unapplied({"model", path("b/model.py"), {"model/step"}}, box()),
              ElementsAre(UnappliedLimits{UnappliedLimits::Why::namesake,
                                          path("thresholds/box.json"), path("a/model.py")}));
  EXPECT_NO_THROW(store().require_known_cases("model", {"model/other"}, path("b/model.py")));
  record("b/model.py", 5);
  record("a/model.py", 2);
  EXPECT_THAT(limits_of("a/model.py"), ElementsAre(4));
  EXPECT_THAT(limits_of("b/model.py"), ElementsAre(10));
  EXPECT_THAT(read_file(path("thresholds/box.json")), HasSubstr("\"../a/model.py\""));
}

TEST_F(CaseIdentity, LimitsFollowAFileWhoseFolderHasMoved) {
  record("a/model.py", 1);
  fs::create_directory(path("moved"));
  fs::rename(path("a"), path("moved/a"));
  EXPECT_THAT(limits_of("moved/a/model.py"), ElementsAre(2));
  EXPECT_THAT(limits_of("b/model.py"), IsEmpty());
}

TEST_F(CaseIdentity, ABareFileNameHoldsUntilItIsRecordedAgain) {
  write_entry(path("thresholds/box.json"), "model", "model.py");
  EXPECT_THAT(limits_of("a/model.py"), ElementsAre(7));
  record("a/model.py", 1);
  EXPECT_THAT(limits_of("a/model.py"), ElementsAre(2));
  EXPECT_EQ(read_thresholds(path("thresholds/box.json")).size(), 1U);
}

TEST_F(CaseIdentity, FileNamesKeepTheirLettersAndTheirOlderLimits) {
  EXPECT_EQ(name_of_workload("模型.py"), "模型");
  EXPECT_EQ(name_of_workload("my-model.py"), "my_model");
  EXPECT_EQ(name_of_workload("caf\xE9.py"), "caf_e9");
  write_entry(path("thresholds/box.json"), "______", "模型.py");
  write_entry(store().baseline_file(box()), "______", path("训练.py"));
  EXPECT_THAT(limits_of("模型.py", "模型"), ElementsAre(7));
  EXPECT_THAT(limits_of("训练.py", "训练"), ElementsAre(7));
  EXPECT_THAT(limits_of("测试.py", "测试"), IsEmpty());
}

TEST_F(CaseIdentity, AReportShowsNamesakesApartWithoutTheirPaths) {
  Archive archive;
  archive.runs = {run_of("/home/alice/a/model.py", 1), run_of("/home/alice/b/model.py", 9)};
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              AllOf(HasSubstr("| model (a)/step |"), HasSubstr("| model (b)/step |"),
                    HasSubstr("perfrepro run model.py "), Not(HasSubstr("alice"))));
  archive.runs = {run_of("/home/alice/model.py", 1), run_of("/home/bob/model.py", 9)};
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              AllOf(HasSubstr("| model (2)/step |"), Not(HasSubstr("alice"))));
  archive.runs.pop_back();
  EXPECT_EQ(arrange(archive, Metric::wall).cases.count("model/step"), 1U);
}

}  // namespace
}  // namespace perfrepro
