#include "studies/explain/findings.hpp"
#include "model/files/result_json.hpp"

#include "ops/profile/diagnosis.hpp"
#include "ops/profile/grouping.hpp"
#include "ops/profile/op_names.hpp"
#include "ops/profile/snippet.hpp"
#include "report/explanation_text.hpp"
#include "report/markdown.hpp"
#include "studies/explain/cures.hpp"
#include "studies/explain/traces.hpp"
#include "tests/unit/made_up_trace.hpp"

namespace perfrepro {
namespace {

Explanation slower_by(double base_ms, double ms) {
  Explanation made;
  made.case_name = "a/b";
  made.comparison.emplace().cases = {{measured("a/b", {base_ms}), measured("a/b", {ms}),
                                      Verdict::slower, "", Interval{ms / base_ms, 1.1, 99}}};
  return made;
}

Explanation findings_of(const SideProfile& base, const SideProfile& candidate, double base_ms,
                        double ms) {
  Explanation made = slower_by(base_ms, ms);
  add_findings(made, {base, candidate},
               {made.comparison->cases[0].base, made.comparison->cases[0].candidate}, Metric::wall,
               true);
  return read_as<Explanation>(JsonNode::parse(json_line(to_json(made)), "saved"));
}

ProfiledOp op_taking(const std::string& name, const std::string& shapes, double ms) {
  return {name, shapes, 1, ms, ms, ms};
}

TEST(Findings, AnOpWithNewShapesOnEachCallIsOneOpWithHostTime) {
  MadeUpTrace trace;
  for (int length = 1; length <= 6; ++length) {
    trace.call("a/b", [&] {
      trace.op("aten::attend", profiled({"float [" + std::to_string(length) + "]"}), 60000,
               [&] { trace.kernel("attention", 30); });
    });
  }
  const Profile profile = profile_of(trace.read(), {true, {{"a/b", 1}}, 60});
  EXPECT_EQ(explain_op(profile.ops.at(0), 1, true).title(), "aten::attend on changing shapes");
  EXPECT_NEAR(profile.ops[0].count, 1, 1e-9);
  EXPECT_THAT(diagnose(profile.ops[0], true),
              ElementsAre(StartsWith("host time: the GPU idles for 60.0 ms")));
  Measurement timed = measured("a/b", {60});
  timed.samples[0].figures[Metric::first_call] = 900;
  EXPECT_THAT(diagnose(timed, profile), IsEmpty());
}

TEST(Findings, ASnippetIsOfTheCallThatNoStackConverted) {
  const auto guilty_ms = [](const StringMap& of_base, const StringMap& of_candidate) {
    const auto profile = [](double ms) {
      SideProfile side;
      side.ops.ops = {op_taking("aten::conv2d", "8x8", ms)};
      side.ops.ops[0].call.emplace();
      return side;
    };
    Explanation made = slower_by(1, 4);
    Comparison& comparison = made.comparison.value();
    comparison.base.environment.settings = of_base;
    comparison.candidate.environment.settings = of_candidate;
    const ComparedCase& compared = comparison.cases.at(0);
    return add_findings(made, {profile(1), profile(4)}, {compared.base, compared.candidate},
                        Metric::wall, true)
        .value()
        .ms;
  };
  EXPECT_EQ(guilty_ms({}, {}), 1);
  EXPECT_EQ(guilty_ms({{"dtype", "float32"}}, {{"dtype", "float64"}}), 1);
  EXPECT_EQ(guilty_ms({{"dtype", "bfloat16"}}, {{"dtype", "float32"}}), 4);
  EXPECT_EQ(guilty_ms({{"channels_last", "on"}}, {{"channels_last", "off"}}), 4);
}

TEST(Findings, ShapesAreJoinedOnlyIfNoneStandsOut) {
  const auto first_of = [](double ms) {
    return grouped_over_shapes(
               Profile{false,
                       {op_taking("aten::mm", "1", ms), op_taking("aten::mm", "2", 3),
                        op_taking("aten::mm", "3", 3)}})
        .ops.at(0);
  };
  EXPECT_EQ(first_of(4).shapes, "3 shapes");
  EXPECT_EQ(first_of(4).ms, 10);
  EXPECT_EQ(first_of(7).shapes, "1");
}

TEST(Findings, SayFirstThatTheyExplainLittle) {
  const auto with = [](double ms) {
    return SideProfile{{false, {op_taking("aten::mm", "1", ms)}}};
  };
  EXPECT_THAT(summarize(findings_of(with(1), with(3), 1, 11)),
              StartsWith("the causes that were found add up to only 20% of the difference"));
  EXPECT_THAT(summarize(findings_of(with(1), with(10), 1, 11)), StartsWith("a/b is"));
}

TEST(Findings, ANewGraphBreakComesFirstOnlyIfTheTimeIsInCompiledCode) {
  SideProfile base{{false, {op_taking(kCompiledRegion, "", 1), op_taking("aten::sort", "9", 1)}},
                   {},
                   CompileRecord{}};
  base.compile->graph_breaks = {{"other", "m.py", 3, "print"}};
  base.compile->config = {{"dynamo.inline", "False"}, {"inductor.cache_dir", "'/a'"}};
  SideProfile slow = base;
  slow.compile->graph_breaks = {{"other", "m.py", 4, "print"},
                                {"block", "m.py", 12, "item()\n  Hint: none"}};
  slow.compile->config = {{"dynamo.inline", "True"}, {"inductor.cache_dir", "'/b'"}};
  SideProfile harmless = slow;
  harmless.ops.ops[1] = op_taking("aten::sort", "9", 5);
  slow.ops.ops[0] = op_taking("aten::mul", "8", 5);
  slow.ops.ops[0].op = "mul";

  const Explanation broken = findings_of(base, slow, 2, 6);
  EXPECT_THAT(summarize(broken), EndsWith("; it has a new graph break at m.py:12 (item())"));
  EXPECT_EQ(blocks_of(broken).at(0).rows.at(0).at(1), "m.py:12");
  EXPECT_EQ(broken.ops.at(0).name, "compiled region + eager ops");
  ASSERT_EQ(broken.changed_defaults.size(), 1U);
  EXPECT_EQ(broken.changed_defaults[0].key, "dynamo.inline");
  EXPECT_THAT(summarize(findings_of(base, harmless, 2, 6)),
              EndsWith("aten::sort on 9 accounts for 100% of the difference"));
}

TEST(Findings, GeneratedKernelsLineUpByTheOpsThatTheyFuse) {
  for (const char* name :
       {"cpp_fused_add_mul_0", "triton_poi_fused_add_mul_12", "triton_red_fused_add_mul_3_0d1d2de"})
    EXPECT_EQ(lasting_kernel_name(name), "fused add_mul");
  EXPECT_EQ(lasting_kernel_name("gemm_fused_1"), "gemm_fused_1");
}

TEST(Findings, ASnippetGetsIndicesOfTheSamePattern) {
  const auto seen = [](int distinct) {
    return JsonNode::parse(
        fmt::format(
            R"({{"op": "index", "arguments": [{{"tensor": "float32", "shape": [3, 4000], "requires_grad": true}}, [null, {{"tensor": "int64", "shape": [2, 500]}}]],
        "patterns": [{{"shape": [2, 500], "distinct": {}, "commonest_share": {}}}]}})",
            distinct, 1.0 / distinct),
        "indices");
  };
  ProfiledOp op{"aten::index backward", "3x4000"};
  op.op = "index";
  op.is_backward = true;
  op.call = read_op_call(profiled({"float [3,4000]", ""}));
  ASSERT_TRUE(may_take_indices(op));
  EXPECT_THAT(telling_patterns(op, {seen(880)}), IsEmpty()) << "random indices are like those";
  const SnippetSetting setting{{"cpu", "1"}, {}, telling_patterns(op, {seen(2)})};
  EXPECT_THAT(write_snippet(op, setting).value(), HasSubstr("x2 = torch.randint(0, 2, (2, 500))"));
  EXPECT_THAT(
      write_snippet(as_index_select(op).value().first, setting).value(),
      AllOf(HasSubstr("torch.randint(0, 2, (1000,))"), HasSubstr("index_select(x1, 1, x2)")));
}

TEST(Findings, TheTableOfCuresKnowsFunctionsTheFastPathAndDeterminism) {
  const Profile encoder{false, {op_taking("aten::_transformer_encoder_layer_fwd", "", 1)}};
  EXPECT_THAT(settings_worth_trying(encoder, {}), ElementsAre(Setting("mha.fastpath", "off")));
  EXPECT_THAT(settings_worth_trying(encoder, {{"mha.fastpath", "off"}, {"deterministic", "on"}}),
              ElementsAre(Setting("deterministic", "off"), Setting("deterministic.fill", "off")));
  const auto tried = settings_worth_trying(
      {}, {}, {{"Unpickler.load", "torch", "torch._weights_only_unpickler", "", 0, "", 0.9}});
  ASSERT_EQ(tried.size(), 1U);
  EXPECT_EQ(python_for(tried[0]), "torch.load(..., weights_only=False)");
  EXPECT_THAT(risk_of(tried[0]), HasSubstr("run any code"));
}

TEST(Findings, PythonsOwnSettingsAreKeysOfAStack) {
  StackSpec stack;
  stack.keys =
      split_stack(
          "current,dynamo.disable=on,inductor.cpp.threads=2,inductor.mode=fast,mha.fastpath=0")
          .keys;
  EXPECT_EQ(stack.settings(), (StringMap{{"dynamo.disable", "True"},
                                         {"inductor.cpp.threads", "2"},
                                         {"inductor.mode", "\"fast\""},
                                         {"mha.fastpath", "off"}}));
  EXPECT_EQ(stack.python_keys().size(), 4U);
  EXPECT_EQ(split_stack(join_stack({"current", stack.keys})).keys, stack.keys);
  EXPECT_EQ(python_for({"inductor.cpp.threads", "2"}), "torch._inductor.config.cpp.threads = 2");
  EXPECT_THROW(split_stack("dynamo.a b=1"), BadInput);
}

class RecordedTraces : public InScratchFolder {
 protected:
  fs::path trace_of(const std::string& name, double microseconds, int steps,
                    const std::string& details) {
    MadeUpTrace trace;
    for (int step = 0; step < steps; ++step) {
      trace.op(
          kStepMarker + std::to_string(step), "", 2,
          [&] {
            trace.op("aten::mm", details, 4, [&] { trace.kernel("gemm", microseconds); })
                .op("aten::relu", details, 4, [&] { trace.kernel("clamp", 50); })
                .kernel("loose", 1);
          },
          "user_annotation");
    }
    return write(name, trace.text());
  }
};

TEST_F(RecordedTraces, AreComparedStepForStepByWhatBothHold) {
  const fs::path base = trace_of("a.json", 100, 2, profiled({"float [8]"}));
  Explanation made = explain_traces({base, trace_of("b.json", 400, 3, "")});
  EXPECT_EQ(made.ops.at(0).title(), "aten::mm");
  EXPECT_NEAR(made.ops[0].share, 1, 1e-6);
  double total = 0;
  for (const auto& op : made.ops) total += op.ms;
  EXPECT_NEAR(total, 0.451, 1e-6);
  EXPECT_NEAR(made.traces.at(0).ms, 0.151, 1e-6);
  EXPECT_EQ(made.kernels.at(0).name + " " + made.kernels[0].change, "gemm slower");
  made.summary = summarize(made);
  Archive archive;
  archive.add(read_as<Explanation>(JsonNode::parse(json_line(to_json(made)), "saved")));
  EXPECT_THAT(markdown_report(arrange(archive, Metric::wall)),
              AllOf(HasSubstr("no confidence interval"), HasSubstr("b.json has no shapes"),
                    Not(HasSubstr(path("").string()))));
  EXPECT_THAT(summarize(explain_traces({base, base})), HasSubstr("too close to blame anything"));
}

TEST_F(RecordedTraces, WithKernelsAloneGoByKernel) {
  const fs::path bare = write("bare.json", MadeUpTrace().kernel("gemm", 300).text());
  EXPECT_EQ(explain_traces({trace_of("a.json", 100, 1, ""), bare}).ops.at(0).name, "gemm");
  EXPECT_THROW(
      explain_traces({write("cpu.json", MadeUpTrace().op("aten::mm", "", 9).text()), bare}),
      BadInput);
}

TEST_F(RecordedTraces, GiveTheirPythonFunctionsWithTheirModules) {
  MadeUpTrace trace;
  trace.op(
      "nn.Module: Linear_3", "", 2,
      [&] {
        trace.op(
            "/env/site-packages/torch/nn/linear.py(12): forward", "", 80,
            [&] { trace.op("aten::mm", "", 18); }, "python_function");
      },
      "python_function");
  const ExplainedFunction first = explain_traces({write("a.json", trace.text())}).functions.at(0);
  EXPECT_EQ(first.name + " " + first.file, "Linear.forward torch/nn/linear.py");
  EXPECT_NEAR(first.share, 0.98, 1e-6);
}

TEST_F(RecordedTraces, AreToldFromOtherFiles) {
  const fs::path execution = write("et.json", R"({"schema": "1.0.1", "nodes": []})");
  EXPECT_TRUE(looks_like_a_trace(execution));
  EXPECT_THAT([&] { read_trace(execution); },
              testing::ThrowsMessage<BadInput>(HasSubstr("is an execution trace")));
  EXPECT_FALSE(looks_like_a_trace(write("replay.json", R"({"kind": "replay", "ops": []})")));
}

TEST_F(RecordedTraces, MayBePackedWithZstandard) {
  const std::string text = MadeUpTrace().op("aten::mm", "", 9).text();
  // One frame with one raw block, which needs no compressor.
  const auto header = static_cast<std::uint32_t>(text.size() << 3U | 1U);
  const std::string packed = std::string("\x28\xB5\x2F\xFD\x00\x50", 6) +
                             static_cast<char>(header) + static_cast<char>(header >> 8U) + '\0' +
                             text;
  EXPECT_EQ(read_trace(write("a.json.zst", packed)).host.size(), 1U);
  EXPECT_THAT([&] { read_trace(write("cut.json.zst", packed.substr(0, packed.size() - 9))); },
              testing::ThrowsMessage<BadInput>(HasSubstr("cut off")));
}

}  // namespace
}  // namespace perfrepro
