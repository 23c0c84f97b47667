#include "harness/include/perfrepro/detail/backend.hpp"
#include "model/files/result_json.hpp"
#include "ops/profile/diagnosis.hpp"
#include "ops/profile/op_names.hpp"
#include "ops/profile/ranking.hpp"
#include "ops/profile/snippet.hpp"
#include "report/explanation_text.hpp"
#include "report/markdown.hpp"
#include "studies/explain/cures.hpp"
#include "tests/unit/made_up_trace.hpp"

namespace perfrepro {
namespace {

class Explaining : public testing::Test {
 protected:
  /// Of one call of one case.
  Profile profile(bool on_gpu, double idle_ms, const std::function<void()>& body) {
    const Trace read = trace_.call("a/b", body).read();
    trace_ = {};
    return profile_of(read, {on_gpu, {{"a/b", 1}}, idle_ms});
  }

  void convolve(const Strings& kernels, double microseconds) {
    trace_.op("aten::conv2d", convolution_, 4, [&] {
      trace_.op("aten::cudnn_convolution", "", 4, [&] {
        for (const auto& name : kernels) trace_.kernel(name, microseconds);
      });
    });
  }

  MadeUpTrace trace_;
  const std::string convolution_ =
      profiled({"float [8,3,9,9]", "float [4,3,3,3]", "", "ScalarList [1, 1]"}, 5);
};

TEST_F(Explaining, BlamesALaunchBoundOpForTheTimeThatTheGpuWaits) {
  const Profile found = profile(true, 6, [&] {
    convolve({"fprop"}, 2000);
    trace_.synchronize();
    const std::string node = "torch::autograd::CppNode<torch::nn::functions::CrossMapLRN2d>";
    trace_.op("autograd::engine::evaluate_function: " + node, "", 2, [&] {
      trace_.op(node, profiled({"float [8,4,7,7]"}, 5), 2, [&] {
        for (int step = 0; step < 1200; ++step)
          trace_.op("aten::add_", "", 8, [&] { trace_.kernel("add", 1); });
      });
    });
  });
  const ExplainedOp first = explain_op(found.ops.at(0), 1, true);
  EXPECT_EQ(first.title(), "CrossMapLRN2d backward on 8x4x7x7");
  EXPECT_NEAR(first.ms, 1.2 + 6, 0.02) << "the waits are scaled to those of an unprofiled call";
  EXPECT_THAT(
      first.diagnoses,
      ElementsAre(StartsWith("launch-bound: 1,200 launches keep the GPU busy for only 1.20 ms")));
  EXPECT_THAT(diagnose(found.ops.at(1), true), IsEmpty());
}

TEST_F(Explaining, DiagnosesOnlyWhatTheFiguresSupport) {
  const auto of = [&](const std::function<void()>& body) {
    return diagnose(profile(true, 0.02, body).ops.at(0), true);
  };
  EXPECT_THAT(of([&] {
                convolve({"nchwToNhwcKernel", "fprop"}, 100);
              }),
              ElementsAre(StartsWith("layout conversions: 50%")));
  EXPECT_THAT(of([&] {
                trace_.op("aten::conv2d", "", 2,
                          [&] { trace_.kernel("at::native::im2col_kernel", 99); });
              }),
              ElementsAre(StartsWith("cuDNN not used")));
  EXPECT_THAT(of([&] {
                trace_.op("aten::item", "", 20,
                          [&] { trace_.kernel("Memcpy DtoH", 2).synchronize(); });
              }),
              ElementsAre(StartsWith("synchronising")));
  Measurement measurement = measured("a/b", {2});
  EXPECT_THAT(diagnose(measurement, {}), IsEmpty());
  measurement.samples[0].figures[Metric::first_call] = 300;
  EXPECT_THAT(diagnose(measurement, {}), ElementsAre(StartsWith("one-off first-call cost")));
}

TEST(Diagnosing, BlamesIdlingOnWaitsOnlyIfTheyAreManyAmongTheLaunches) {
  Measurement step = measured("a/b", {4760});
  step.samples[0].figures[Metric::device] = 414;
  step.samples[0].launches = 322174;
  Profile profile{true, {{}}};
  profile.ops[0].waits = 5;
  EXPECT_THAT(diagnose(step, profile), ElementsAre(StartsWith("launch-bound: 322,174")));
  profile.ops[0].waits = 100000;
  EXPECT_THAT(diagnose(step, profile), ElementsAre(StartsWith("synchronising")));
}

TEST_F(Explaining, ShowsTheKernelsThatWentAndCame) {
  const Profile base = profile(true, 0, [&] { convolve({"fprop_tf32", "pad"}, 100); });
  const Profile candidate = profile(true, 0, [&] {
    convolve({"fprop_fp32", "fprop_fp32", "pad"}, 100);
  });
  const auto ranked = rank_changes(line_up(base, candidate), true);
  ASSERT_EQ(ranked.size(), 1U);
  Strings changes;
  for (const auto& part : explain_change(ranked[0].second, 1, true).parts)
    changes.push_back(part.name + " " + part.change);
  EXPECT_THAT(changes, ElementsAre("fprop_fp32 came", "fprop_tf32 went", "pad same"));
  EXPECT_THAT(rank_changes(line_up(base, base), true), IsEmpty());
  EXPECT_THAT(rank_changes(line_up(candidate, base), true), IsEmpty());
}

TEST_F(Explaining, LinesUpOpsThatAReleaseRenamedOrMerged) {
  const Profile base = profile(false, 0, [&] {
    trace_.op("aten::conv2d", convolution_, 100)
        .op("CudnnConvolutionBackward", profiled({"float [8,4,7,7]"}, 5), 100);
    trace_.op("aten::t", profiled({"float [5,6]"}), 10)
        .op("aten::addmm", profiled({"float [5]", "float [8,6]", "float [6,5]"}), 490);
    trace_.op("aten::old_name", profiled({"float [77]"}), 300);
  });
  const Profile candidate = profile(false, 0, [&] {
    trace_.op("aten::conv2d", convolution_, 100)
        .op("ConvolutionBackward0", profiled({"float [8,4,7,7]"}, 5), 200);
    trace_.op("aten::linear", profiled({"float [8,6]", "float [5,6]", "float [5]"}), 2,
              [&] { trace_.op("aten::t", "", 8).op("aten::addmm", "", 490); });
    trace_.op("aten::new_name", profiled({"float [77]"}), 300);
  });
  const auto ranked = rank_changes(line_up(base, candidate), true);
  ASSERT_EQ(ranked.size(), 1U);
  EXPECT_EQ(ranked[0].second.candidate.name, "aten::conv2d backward");
  EXPECT_NEAR(ranked[0].first, 1, 1e-3);
  EXPECT_EQ(plain_backward_name("CudnnConvolutionBackward"),
            plain_backward_name("ConvolutionBackward0"));
}

TEST_F(Explaining, BlamesNoOpWhoseProcessesOverlap) {
  const auto of = [&](const Numbers& times) {
    std::vector<Profile> processes;
    for (const double time : times)
      processes.push_back(profile(false, 0, [&] { trace_.op("aten::mm", "", time); }));
    return median_profile(processes);
  };
  EXPECT_THAT(rank_changes(line_up(of({100, 110, 160}), of({150, 170, 180})), true), IsEmpty());
  EXPECT_EQ(rank_changes(line_up(of({100, 110, 140}), of({150, 170, 180})), true).size(), 1U);
}

TEST_F(Explaining, TakesTheCostOfRecordingOutOfALoopOfTinyOps) {
  const auto tiny_ops = [&](double microseconds) {
    for (int step = 0; step < 100; ++step) trace_.op("aten::select", "", microseconds);
  };
  trace_.op(detail::kEmptyOps, "", 2, [&] { tiny_ops(2); });
  const Profile found = profile(false, 0, [&] {
    trace_.op("aten::loop", "", 2, [&] { tiny_ops(3); }).op("aten::mm", "", 200);
  });
  EXPECT_EQ(found.ops.at(0).name, "aten::mm");
  EXPECT_NEAR(found.ops.at(1).ms, 0.102, 1e-4);
}

TEST_F(Explaining, TriesTheSettingsThatCouldApply) {
  const StringMap in_force = {{"cudnn.enabled", "on"},
                              {"cudnn.deterministic", "off"},
                              {"cudnn.tf32", "off"},
                              {"channels_last", "off"}};
  EXPECT_THAT(settings_worth_trying(profile(true, 0, [&] { convolve({"fprop"}, 100); }), in_force),
              ElementsAre(Setting("cudnn.benchmark", "on"), Setting("cudnn.tf32", "on"),
                          Setting("channels_last", "on"), Setting("cudnn.enabled", "off")));
  EXPECT_THAT(
      settings_worth_trying(profile(false, 0, [&] { trace_.op("aten::sort", "", 99); }), in_force),
      IsEmpty());
  EXPECT_EQ(python_for({"cudnn.tf32", "on"}), "torch.backends.cudnn.allow_tf32 = True");
  ComparedCase tried{measured("a/b", {1}), measured("a/b", {1})};
  tried.base.check->error = 2e-7;
  tried.candidate.check->error = 3e-4;
  EXPECT_EQ(
      effect_on_result({tried}),
      "it loses precision: the relative error against a reference goes from 2.0e-07 to 3.0e-04");
}

TEST_F(Explaining, WritesABackwardPassAsASnippet) {
  const Profile found = profile(false, 0, [&] {
    trace_
        .op("aten::add_",
            R"("Arguments": [{"tensor": "Float", "shape": [2, 3], "strides": [1, 2], "requires_grad": true}, 1.5, 2],
                               "Keywords": ["alpha"], "Sequence number": 3)",
            5)
        .op("AddBackward1", profiled({}, 3), 50);
  });
  EXPECT_THAT(write_snippet(found.ops.at(0),
                            {{"cuda", "1", {"one\nimport os"}}, {{"cudnn.benchmark", "on"}}})
                  .value(),
              AllOf(StartsWith("# one\nimport statistics"),
                    HasSubstr("    torch.backends.cudnn.benchmark = True\n"),
                    HasSubstr(".as_strided((2, 3), (1, 2))\n    x1.requires_grad_()"),
                    HasSubstr("output = torch.ops.aten.add(x1, 1.5, alpha=2)"),
                    HasSubstr("torch.cuda.synchronize()")));
}

TEST_F(Explaining, DoesNotHideTheRegressionThatItExplains) {
  Archive archive;
  archive.runs = {unjudged_run({"current"}, {measured("a/b", {1})})};
  Explanation later;
  later.run = archive.runs[0];
  later.run->provenance.started = "2026-01-02";
  archive.runs[0].cases[0].verdict = Verdict::regressed;
  archive.add(later);
  EXPECT_EQ(arrange(archive, Metric::wall).outcomes.at(0).verdict, Verdict::regressed);
}

TEST_F(Explaining, MakesABugReportThatNamesNoPath) {
  Explanation made;
  Comparison& comparison = made.comparison.emplace();
  comparison.base = {"torch=2.1.2", {{{"torch", "2.1.2"}, {"device", "cpu"}}, {}, {}}};
  comparison.candidate = {"/home/ada/env", {{{"torch", "2.3.0"}, {"device", "cpu"}}, {}, {}}};
  comparison.workload_files = {{"a", "/home/ada/a.py"}};
  comparison.cases = {
      {measured("a/b", {1}), measured("a/b", {4}), Verdict::slower, "", Interval{4, 3, 5}}};
  made.case_name = "a/b";
  made.ops = {{"aten::mm",
               "2x2",
               0.97,
               1,
               4,
               4,
               1,
               1,
               "",
               {},
               {{"void gemm<a|b>(float*)", 1, 4, 0, 0, "came"}}}};
  made.cures = {{"onednn.enabled=off", "torch.backends.mkldnn.enabled = False", Verdict::faster,
                 Interval{0.25, 0.2, 0.3}, "no change"}};
  made.snippet = Snippet{"import torch\n", true, "alone it shows the slowdown"};
  made.summary = summarize(made);
  EXPECT_THAT(made.summary, EndsWith("aten::mm on 2x2 accounts for 97% of the difference; "
                                     "onednn.enabled=off cures it, being 4.00 "
                                     "times faster; its snippet shows the slowdown"));
  Archive archive;
  archive.add(read_as<Explanation>(JsonNode::parse(json_line(to_json(made)), "saved")));
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              AllOf(Not(HasSubstr("ada")), HasSubstr("```python\nimport torch\n```"),
                    HasSubstr("| gemm&lt;a\\|b&gt; |"),
                    HasSubstr("perfrepro compare a.py/b torch=2.1.2 torch=2.3.0"),
                    HasSubstr("| torch | 2.1.2 | 2.3.0 |")));
}

}  // namespace
}  // namespace perfrepro
