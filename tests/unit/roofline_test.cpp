#include <nlohmann/json.hpp>
#include <thread>

#include "judge/limit_rule.hpp"
#include "judge/recording.hpp"
#include "judge/roofline.hpp"
#include "machine/peak_kernels.hpp"
#include "model/files/result_json.hpp"
#include "ops/profile/work_count.hpp"
#include "support/process.hpp"
#include "tests/unit/made_up_trace.hpp"

namespace perfrepro {
namespace {

/// 100 GFLOP/s, 10 GB/s, 1 GB/s into new memory, and 1 us for a launch.
Peaks round_peaks(int threads = 1) { return {{{"float32", 1e11}}, 1e10, 1e9, 1e-3, 0, threads}; }

TEST(Roofline, IsTheLongestOfArithmeticMemoryAndLaunches) {
  EXPECT_DOUBLE_EQ(*roofline_ms({{{"float32", 1e9}}, 1e6, 0, 1}, round_peaks()), 10);
  EXPECT_DOUBLE_EQ(*roofline_ms({{{"float32", 1e6}}, 3e8, 1e8, 1}, round_peaks()), 120);
  EXPECT_DOUBLE_EQ(*roofline_ms({{}, 1e6, 0, 5000}, round_peaks()), 5);
}

TEST(Roofline, RunsTf32AsFloat32ButHasNoTimeForAnEmulatedPrecision) {
  EXPECT_DOUBLE_EQ(*roofline_ms({{{"tf32", 1e9}}}, round_peaks()), 10);
  EXPECT_EQ(roofline_ms({{{"bfloat16", 1e9}}}, round_peaks()), std::nullopt);
}

TEST(Roofline, ExpectsNoGainFromMoreThreadsThanTheWorkCanUse) {
  EXPECT_DOUBLE_EQ(*roofline_ms({{{"float32", 1e9}}}, round_peaks(64)), 80);
  EXPECT_DOUBLE_EQ(*roofline_ms({{{"float32", 1e9}}, 0, 0, 1, 1}, round_peaks(4)), 40);
}

RunResult run_on(const std::string& hardware, double wall, double flops = 1e9) {
  RunResult result;
  result.provenance.started = "2026-01-02T03:04:05Z";
  result.measured = {"current", {{{"device", "cpu"}, {"hardware", hardware}}, {}, {}}};
  result.peaks = round_peaks();
  result.cases.push_back({measured("a/b", {wall, wall, wall})});
  result.cases[0].measurement.notes.work = Work{{{"float32", flops}}, 1e6, 0, 1};
  return result;
}

LimitChange record_roofline(Thresholds& thresholds, const RunResult& result) {
  RecordRequest request;
  request.is_roofline = true;
  return record_limits(thresholds, result, {"a/b"}, request).at(0);
}

TEST(RooflineLimits, ComeFromTheMachineThatIsFurthestFromItsRoofline) {
  Thresholds thresholds;
  record_roofline(thresholds, run_on("one", 30));
  record_roofline(thresholds, run_on("two", 20));
  ASSERT_EQ(thresholds.size(), 1U);
  EXPECT_DOUBLE_EQ(thresholds[0].limit, 12);
  EXPECT_EQ(thresholds[0].recorded->hardware, "one");
  record_roofline(thresholds, run_on("one", 15));
  EXPECT_DOUBLE_EQ(thresholds[0].limit, 8);
  EXPECT_TRUE(record_roofline(thresholds, run_on("three", 90)).is_slowdown());
}

TEST(RooflineLimits, ForgetOtherMachinesWhenTheCaseHasChanged) {
  Thresholds thresholds;
  record_roofline(thresholds, run_on("one", 30));
  record_roofline(thresholds, run_on("two", 40, /*flops=*/4e9));
  EXPECT_THAT(thresholds[0].roofline->seen, ElementsAre(testing::Pair("two", 1)));
}

TEST(RooflineLimits, NeedWorkAndPeaks) {
  Thresholds thresholds;
  RunResult result = run_on("one", 30);
  result.peaks.reset();
  EXPECT_EQ(record_roofline(thresholds, result).omission, Omission::no_peaks);
  result.cases[0].measurement.notes.work.reset();
  EXPECT_EQ(record_roofline(thresholds, result).omission, Omission::no_work);
  EXPECT_THAT(thresholds, IsEmpty());
}

TEST(RooflineLimits, SurviveAResultFile) {
  RunResult result = run_on("one", 30);
  result = read_as<RunResult>(JsonNode::parse(json_line(to_json(result)), "result"));
  Thresholds thresholds;
  EXPECT_DOUBLE_EQ(record_roofline(thresholds, result).limit.limit, 12);
}

/// The report on conv_transpose2d, with that card's data sheet for its peaks.
TEST(ShippedRooflineLimits, SeparateTheReportedTimesOfAnRtx2080Ti) {
  LimitRule rule;
  rule.peaks = Peaks{{{"float32", 13.45e12}}, 616e9, 0, 0.003, 0.006};
  for (const auto& threshold : read_thresholds(source_folder() / "thresholds" / kPortableFile)) {
    if (threshold.device == "cuda") rule.thresholds.push_back(threshold);
  }
  const auto verdict_on = [&](double ms) {
    return judge_case(measured("conv_transpose2d/transposed", {ms, ms, ms}), {}, rule).verdict;
  };
  EXPECT_EQ(verdict_on(1.316), Verdict::pass);
  EXPECT_EQ(verdict_on(22.034), Verdict::regressed);
}

TEST(CpuPeaks, AreMeasuredForNoMoreThreadsThanThereAreCores) {
  const Peaks peaks = measure_cpu_peaks(100'000);
  EXPECT_LE(peaks.threads, std::thread::hardware_concurrency());
  const Peaks read = read_as<Peaks>(JsonNode::parse(json_line(to_json(peaks)), "peaks"));
  EXPECT_EQ(read.threads, peaks.threads);
  EXPECT_EQ(read.flops_per_second.count("float32"), 1U);
}

TEST(PeakKernels, AssembleForEachGenerationOfCard) {
  if (!find_program("ptxas")) PERFREPRO_SKIP_OUTSIDE_CI("needs the CUDA Toolkit's ptxas");
  const TemporaryFolder scratch;
  for (const auto& [capability, target, count] : {std::tuple("6.1", "sm_75", 2U),
                                                  {"7.5", "sm_75", 3U},
                                                  {"8.6", "sm_86", 4U},
                                                  {"9.0", "sm_90a", 4U}}) {
    const auto kernels = peak_kernels(Version(capability));
    EXPECT_EQ(kernels.size(), count);
    for (const auto& kernel : kernels) {
      write_file_atomically(scratch.path() / "spin.ptx", kernel.ptx);
      const Completed assembled =
          run_command({{"ptxas", "-arch", target, scratch.path() / "spin.ptx", "-o",
                        scratch.path() / "spin.cubin"}});
      EXPECT_TRUE(assembled.status.ok()) << capability << kernel.precision << assembled.log;
    }
  }
}

class CountingWork : public testing::Test {
 protected:
  void op(const std::string& name, const Strings& arguments,
          const std::function<void()>& inside = {}) {
    made_up_.op("aten::" + name, profiled(arguments), 10, inside);
  }

  Work work_of(const std::function<void()>& call, Tf32Use tf32 = {}) {
    made_up_ = {};
    op("mm", {"float [9,9]", "float [9,9]"});  // the set-up, which is not the call's work
    made_up_.call("a/b", call).op("after", "", 10);
    const Trace trace = made_up_.read();
    return count_work(trace, *traced_calls(trace).at(0), tf32);
  }

  void convolution(const char* input, const char* weight, int stride, bool is_transposed) {
    op("convolution",
       {input, weight, "", fmt::format("ScalarList [{0}, {0}]", stride), "ScalarList [0, 0]",
        "ScalarList [1, 1]", is_transposed ? "Scalar True" : "Scalar False", "ScalarList [0, 0]",
        "Scalar 1"});
  }

 private:
  MadeUpTrace made_up_;
};

TEST_F(CountingWork, GivesAConvolutionsFlopsAndItsOutput) {
  const Work work = work_of(
      [&] {
        op("conv2d", {"float [10,64,128,128]", "float [64,64,5,5]"},
           [&] { convolution("float [10,64,128,128]", "float [64,64,5,5]", 1, false); });
      },
      {/*in_convolutions=*/true, /*in_products=*/false});
  constexpr double kOutputs = 10.0 * 64 * 124 * 124;
  EXPECT_EQ(work.flops, (ByPrecision{{"tf32", 2 * kOutputs * 64 * 5 * 5}}));
  EXPECT_DOUBLE_EQ(work.new_bytes, 4 * kOutputs);
  EXPECT_DOUBLE_EQ(work.bytes, 4 * (kOutputs + 10.0 * 64 * 128 * 128 + 64 * 64 * 5 * 5));
  EXPECT_EQ(work.ops, 1);
}

TEST_F(CountingWork, CountsATransposedConvolutionFromItsInput) {
  const Work work =
      work_of([&] { convolution("float [1,64,759,127]", "float [64,64,2,2]", 2, true); });
  EXPECT_DOUBLE_EQ(work.flops.at("float32"), 2.0 * 759 * 127 * 64 * 64 * 4);
  EXPECT_DOUBLE_EQ(work.new_bytes, 4.0 * 64 * 1518 * 254);
}

TEST_F(CountingWork, PassesOverViewsAndTheHelpersInsideAnOp) {
  const Work work = work_of([&] {
    op("t", {"float [8,4]"});
    op("relu", {"float [8,4]"}, [&] { op("clamp_min", {"float [8,4]"}); });
    op("contiguous", {"float [8,4]"}, [&] { op("copy_", {"float [8,4]", "float [8,4]"}); });
  });
  EXPECT_EQ(work.ops, 2);
  EXPECT_EQ(work.bytes, 4 * 4 * 32);
}

TEST_F(CountingWork, TakesThePrecisionThatAutocastChose) {
  const Work work = work_of([&] {
    op("mm", {"float [8,4]", "float [4,2]"}, [&] {
      op("mm", {"c10::BFloat16 [8,4]", "c10::BFloat16 [4,2]"});
    });
  });
  EXPECT_EQ(work.flops, (ByPrecision{{"bfloat16", 2 * 8 * 4 * 2}}));
}

TEST_F(CountingWork, ReadsOnlyTheRowsThatAnEmbeddingPicks) {
  EXPECT_EQ(work_of([&] {
              op("embedding", {"float [50000,16]", "long int [3]"});
            }).bytes,
            2 * 3 * 16 * 4);
}

}  // namespace
}  // namespace perfrepro
