#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

// tests/fakes/nvidia/h100/conv2d.txt holds a copy, a fill and four kernels, of these nanoseconds.
constexpr double kRecordedDeviceMs = (59105 + 1184 + 2688 + 1761 + 12896 + 2048) / 1e6;
constexpr double kRecordedLaunches = 6;

/// The real command and driver, on stand-ins for NVIDIA's libraries and for PyTorch.
class OnFakeGpu : public CommandTest {
 protected:
  void SetUp() override {
    const Completed made = run_command({{"python3", "-m", "venv", "--without-pip", stack()}});
    ASSERT_TRUE(made.status.ok()) << made.log;
    const fs::path torch = folder_entries(path("stack/lib")).at(0) / "site-packages" / "torch";
    fs::copy(fakes() / "torch", torch, fs::copy_options::recursive);
    for (const char* file : {"lib/libc10.so", "lib/libc10_cuda.so", "include/ATen/ATen.h"})
      write_file_atomically(torch / file, "");
    set_variable("LD_LIBRARY_PATH", PERFREPRO_FAKE_NVIDIA);
  }

  static fs::path fakes() { return source_folder() / "tests" / "fakes" / "nvidia"; }
  [[nodiscard]] std::string stack() const { return path("stack"); }

  /// Runs one case of the workload, or all of them, and returns what the command printed.
  std::string run_on_gpu(const std::string& name = "") {
    const std::string workload = fakes() / "workload.py";
    return expect(0, {"run", name.empty() ? workload : workload + "/" + name, "--stack", stack(),
                      "--device", "cuda", "--budget", "0.001"});
  }

  void compare_device_time(int status, const std::string& base, const std::string& candidate) {
    expect(status, {"compare", fakes() / "workload.py" / "plain", stack() + ",env.REPEATS=" + base,
                    stack() + ",env.REPEATS=" + candidate, "--device", "cuda", "--metric", "device",
                    "--tolerance", "1"});
  }

  void expect_recorded_work(const std::string& name) const {
    const Json measurement = case_named("workload/" + name);
    EXPECT_NEAR(measurement.value("device_ms", 0.0), kRecordedDeviceMs, 1e-9) << name;
    EXPECT_EQ(measurement.value("launches", 0.0), kRecordedLaunches) << name;
  }

  void expect_wall_time_alone(const std::string& name) const {
    const Json measurement = case_named("workload/" + name);
    EXPECT_TRUE(measurement.contains("wall_ms")) << measurement;
    EXPECT_FALSE(measurement.contains("device_ms")) << measurement;
    EXPECT_FALSE(measurement.contains("launches")) << measurement;
  }

  [[nodiscard]] Strings disturbances() const {
    return case_named("workload/plain").at("disturbances").get<Strings>();
  }
};

TEST_F(OnFakeGpu, GivesTheDeviceTimeAndTheFactsThatTheCardGave) {
  run_on_gpu("plain");
  expect_recorded_work("plain");
  EXPECT_THAT(disturbances(), Not(Contains(HasSubstr("GPU"))));
  const Json environment = result().at("environment");
  for (const auto& [key, value] : StringMap{{"device", "cuda"},
                                            {"gpu", "NVIDIA H100 80GB HBM3"},
                                            {"hardware", "nvidia-h100-80gb-hbm3"},
                                            {"compute_capability", "9.0"},
                                            {"driver", "580.178.04"}}) {
    EXPECT_EQ(environment.value(key, ""), value);
  }
}

TEST_F(OnFakeGpu, GivesTheDeviceTimeOfOneStepOfAScript) {
  expect(0, {"run", "--name", "workload", "--stack", stack(), "--device", "cuda", "--budget",
             "0.001", "--", "python", fakes() / "script.py"});
  expect_recorded_work("step");
}

TEST_F(OnFakeGpu, FindsTwoPercentOfDeviceTime) {
  compare_device_time(1, "50", "51");
  const Json compared = case_named("workload/plain");
  EXPECT_EQ(compared.at("verdict"), "slower");
  EXPECT_NEAR(compared.value("ratio", 0.0), 1.02, 1e-6);
  EXPECT_EQ(compared.at("candidate").value("launches", 0.0), 51 * kRecordedLaunches);
}

TEST_F(OnFakeGpu, CallsEqualDeviceTimesTheSame) {
  compare_device_time(0, "1", "01");
  EXPECT_EQ(case_named("workload/plain").at("verdict"), "same");
}

TEST_F(OnFakeGpu, ReportsThrottlingAndOtherProcesses) {
  set_variable("FAKE_NVIDIA_clock_reasons", "5");  // Idle, which is no disturbance, and power.
  set_variable("FAKE_NVIDIA_processes", "99");
  run_on_gpu("plain");
  EXPECT_THAT(disturbances(), AllOf(Contains("the GPU was throttled by its power limit"),
                                    Contains("another process had the GPU open")));
}

TEST_F(OnFakeGpu, GivesNoDeviceTimeIfRecordsWereLost) {
  set_variable("FAKE_NVIDIA_drops_kernels", "1");
  EXPECT_THAT(run_on_gpu("plain"), HasSubstr("CUPTI lost"));
  expect_wall_time_alone("plain");
}

TEST_F(OnFakeGpu, GivesNoDeviceTimeIfCuptiRefuses) {
  set_variable("FAKE_NVIDIA_refuses", "1");
  EXPECT_THAT(run_on_gpu("plain"), HasSubstr("CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"));
  expect_wall_time_alone("plain");
}

TEST_F(OnFakeGpu, GivesTheTrueDeviceTimeAfterAProfilerRan) {
  run_on_gpu("after_profiling");
  expect_recorded_work("after_profiling");
}

TEST_F(OnFakeGpu, GivesNoDeviceTimeOnAProfilersClock) {
  set_variable("FAKE_NVIDIA_keeps_clock", "1");
  EXPECT_THAT(run_on_gpu("after_profiling"), HasSubstr("times the real rate"));
  expect_wall_time_alone("after_profiling");
}

TEST_F(OnFakeGpu, LosesOnlyTheDeviceTimeOfACallThatRunsAProfiler) {
  EXPECT_THAT(run_on_gpu(), HasSubstr("took CUPTI's records"));
  expect_wall_time_alone("profiled_call");
  for (const char* name : {"plain", "after_profiling", "plain_again"}) expect_recorded_work(name);
  EXPECT_EQ(case_named("workload/idle").value("launches", -1.0), 0);
}

}  // namespace
}  // namespace perfrepro
