#include <zlib.h>

#include "ops/replay/filling.hpp"
#include "ops/replay/import.hpp"
#include "ops/trace/op_call.hpp"
#include "tests/unit/made_up_trace.hpp"

namespace perfrepro {
namespace {

class Importing : public InScratchFolder {
 protected:
  Replay imported(const Strings& only = {}) { return replay_of(trace_.read(), only, "t.json"); }

  /// Each op as "name xCOUNT arguments".
  static Strings calls_of(const Replay& replay) {
    Strings calls;
    for (const auto& op : replay.ops) {
      Argument all{Argument::Kind::list};
      all.items = op.arguments;
      calls.push_back(fmt::format("{} x{} {}", op.op, op.count,
                                  replace_all(json_line(to_json(all)), "\"", "")));
    }
    return calls;
  }

  std::string complaint_about(const std::string& content) {
    return complaint_of([&] { replay_of(read_trace(write("t.json", content)), {}, "t.json"); });
  }

  std::string refusal_of(const std::string& op, const std::string& arguments) {
    return complaint_of([&] {
      read_replay(write("r.json",
                        fmt::format(R"({{"format": 1, "kind": "replay", "traced_on": "cpu", "ops": [
          {{"name": "a", "op": "{}", "count": 1, "arguments": [{}]}}]}})",
                                    op, arguments)));
    });
  }

  MadeUpTrace trace_;
  const std::string product_ = profiled({"float [8,4]", "float [4,2]"});
};

TEST_F(Importing, CountsOutermostOpsByTheirDeviceTime) {
  for (int repeat = 0; repeat < 2; ++repeat) {
    trace_.op("aten::matmul", product_, 5,
              [&] { trace_.op("aten::mm", product_, 5, [&] { trace_.kernel("gemm_tf32", 30); }); });
  }
  trace_.op("aten::view", profiled({"float [8]", "ScalarList [2, 4]"}), 900);
  trace_.op("aten::clamp", profiled({"c10::Half [3]", "Scalar -inf", "Scalar 6."}), 5,
            [&] { trace_.kernel("clamp", 20); });
  trace_.op("acme::secret_op", product_, 5, [&] { trace_.kernel("secret_kernel", 15); });
  trace_.op("Torch-Compiled Region: 0/0", "", 5, [&] { trace_.kernel("triton_poi_fused", 5); });
  const Replay replay = imported();
  EXPECT_THAT(calls_of(replay),
              ElementsAre("matmul x2 [{tensor:float32,shape:[8,4]},{tensor:float32,shape:[4,2]}]",
                          "clamp x1 [{tensor:float16,shape:[3]},{number:-inf},6.0]"));
  EXPECT_NEAR(replay.coverage(), 0.8, 1e-9);
  EXPECT_NEAR(replay.traced_ms, 0.1, 1e-9);
  EXPECT_THAT(describe_left_out(replay),
              ElementsAre("15.0%: custom ops", "5.0%: compiled regions"));
  EXPECT_EQ(replay.settings, (StringMap{{"matmul.tf32", "on"}}));
  EXPECT_THAT(replay.custom_ops, ElementsAre("acme::secret_op"));
}

TEST_F(Importing, KnowsRareDtypesAndCountsNoKernelFromBeforeTheTrace) {
  for (const std::string type :
       {"c10::Float8_e4m3fnuz", "c10::Float8_e5m2fnuz", "c10::Float4_e2m1fn_x2",
        "c10::complex<c10::Half>", "short unsigned int", "unsigned int"})
    trace_.op("aten::clone", profiled({type + " [8]", ""}), 5, [&] { trace_.kernel("copy", 9); });
  const std::string text = replace_all(
      trace_.text(), "\"traceEvents\": [",
      R"("traceEvents": [{"ph": "X", "cat": "kernel", "name": "early", "ts": 1, "dur": 500},)");
  const Replay replay = replay_of(read_trace(write("t.json", text)), {}, "t.json");
  EXPECT_EQ(replay.ops.size(), 6U);
  EXPECT_NEAR(replay.coverage(), 1, 1e-9);
  EXPECT_THAT(replay.notes, Contains(StartsWith("500 us of GPU work was launched before")));
}

TEST_F(Importing, WritesNoNameOfTheUsersAndReadsBackTheSame) {
  trace_.op(
      "SecretModule.forward", "", 5,
      [&] {
        trace_.op("aten::mm", product_, 50)
            .op("SecretFunction", product_, 5)
            .op("aten::view", product_, 1);
      },
      "user_annotation");
  write_replay(path("r.json"), imported());
  EXPECT_THAT(lower_case(read_file(path("r.json"))), Not(HasSubstr("secret")));
  EXPECT_EQ(calls_of(read_replay(path("r.json"))), calls_of(imported()));
  EXPECT_NEAR(read_replay(path("r.json")).coverage(), 50.0 / 56, 1e-3);
}

TEST_F(Importing, AssumesOnlyHarmlessArgumentsAndListsThem) {
  trace_.op("aten::gelu", profiled({"float [8]", ""}), 10);
  trace_.op("aten::div", profiled({"float [8]", "float [8]", ""}), 10);
  trace_.op("aten::cat", profiled({"TensorList [[2],[3]]", "Scalar 0"}), 10);
  trace_.op("aten::pad", profiled({"float [8]", "ScalarList [1, 1]", "", ""}), 2, [&] {
    trace_.op("aten::constant_pad_nd", profiled({"float [8]", "ScalarList [1, 1]", "Scalar 0."}),
              68);
  });
  const Replay replay = imported();
  EXPECT_THAT(calls_of(replay),
              testing::UnorderedElementsAre(
                  "constant_pad_nd x1 [{tensor:float32,shape:[8]},[1,1],0.0]",
                  "gelu x1 [{tensor:float32,shape:[8]},none]",
                  "cat x1 [[{tensor:float32,shape:[2]},{tensor:float32,shape:[3]}],0]"));
  EXPECT_THAT(replay.notes, AllOf(Contains(HasSubstr("gelu is the exact one")),
                                  Contains(HasSubstr("cat joins tensors of float32"))));
  EXPECT_THAT(describe_left_out(replay),
              ElementsAre(StartsWith("12.0% in div, pad: the profiler does not record")));
}

TEST_F(Importing, TakesTheCastsAndTheInnerCallUnderAutocast) {
  trace_.op("aten::mm", product_, 2, [&] {
    trace_.op("aten::to", "", 2, [&] {
      trace_.op("aten::copy_", profiled({"c10::Half [8,4]", "float [8,4]", "Scalar False"}), 2,
                [&] { trace_.kernel("Memcpy HtoD (Pinned -> Device)", 5); });
    });
    trace_.op("aten::mm", profiled({"c10::Half [8,4]", "c10::Half [4,2]"}), 2,
              [&] { trace_.kernel("gemm", 9); });
  });
  EXPECT_THAT(calls_of(imported()),
              ElementsAre(StartsWith("mm x1 [{tensor:float16"),
                          HasSubstr("shape:[8,4],on_host:true,pinned:true}")));
}

TEST_F(Importing, AsksForGradientsOnlyWhereABackwardPassFollowed) {
  trace_.op("aten::matmul", profiled({"float [9,4]", "float [4,2]"}, 7), 20)
      .op("aten::matmul", product_ + R"(,"Sequence number":7)", 10);
  trace_.op("autograd::engine::evaluate_function: MmBackward0", "", 2,
            [&] { trace_.op("MmBackward0", profiled({"float [8,2]"}, 7), 2); });
  EXPECT_THAT(calls_of(imported()),
              ElementsAre(Not(HasSubstr("requires_grad")), HasSubstr("requires_grad")));
}

TEST_F(Importing, KeepsOnlyTheOpsAskedFor) {
  trace_.op("aten::linear", product_, 10, [&] { trace_.op("aten::addmm", product_, 30); })
      .op("aten::relu", product_, 60);
  EXPECT_THAT(calls_of(imported({"aten::add*"})), ElementsAre(StartsWith("addmm x1")));
  EXPECT_NEAR(imported({"addmm"}).coverage(), 0.3, 1e-9);
  EXPECT_THAT(complaint_of([&] { imported({"rellu"}); }), HasSubstr("did you mean 'relu'?"));
}

TEST_F(Importing, NamesWhatIsWrongWithATrace) {
  const std::string whole = trace_.op("aten::mm", product_, 5).op("aten::mm", product_, 5).text();
  EXPECT_THAT(complaint_about(""), HasSubstr("is empty"));
  EXPECT_THAT(complaint_about(whole.substr(0, whole.size() - 30)),
              HasSubstr("is cut off after 1 event"));
  EXPECT_THAT(complaint_about("Name  Self CPU %\n"), HasSubstr("is not JSON"));
  EXPECT_THAT(complaint_about(R"({"format": 1})"), HasSubstr("is not a trace"));
  EXPECT_THAT(complaint_about(MadeUpTrace().kernel("gemm", 5).text()),
              HasSubstr("ProfilerActivity.CPU"));
  const std::string bare = MadeUpTrace().op("aten::mm", "", 5).text();
  EXPECT_THAT(complaint_about(bare), HasSubstr("has no shapes: profile with record_shapes=True"));
  EXPECT_THAT(complaint_about(R"({"record_shapes": 1, )" + bare.substr(1)),
              HasSubstr("has no shapes: conda-forge"));
  EXPECT_THAT(complaint_about(MadeUpTrace().op("aten::mm", R"("Input dims": [[2]])", 5).text()),
              HasSubstr("no scalar arguments"));
}

TEST_F(Importing, PassesOverTheFaultsInAProfilersJson) {
  trace_.op("C:\\users\tnot \\\"valid\\\" \xFF}", R"("blocks per SM": inf)", 5, {},
            "user_annotation");
  // Enough of them for values to straddle the blocks that are read.
  for (int repeat = 0; repeat < 6000; ++repeat) trace_.op("aten::mm", product_, 5);
  const std::string text = trace_.text();
  const Trace read =
      read_trace(write("t.json", "\xEF\xBB\xBF" + text.substr(0, text.size() - 2) + ",\r\n]}\n"));
  EXPECT_THAT(calls_of(replay_of(read, {}, "t")), ElementsAre(StartsWith("mm x6000")));
}

TEST_F(Importing, ReadsAGzippedTraceUnlessItIsCutOff) {
  const std::string whole = trace_.op("aten::mm", product_, 5).text();
  gzFile packed = gzopen(path("t.gz").c_str(), "wb");
  gzputs(packed, whole.c_str());
  gzclose(packed);
  EXPECT_EQ(read_trace(path("t.gz")).host.size(), 1U);
  EXPECT_THAT(complaint_about(read_file(path("t.gz")).substr(0, 150)), HasSubstr("is cut off"));
}

TEST_F(Importing, RefusesAReplayThatReachesBeyondTensors) {
  const std::string small = R"({"tensor": "float32", "shape": [2]})";
  EXPECT_EQ(refusal_of("aten::gelu", small + R"(, "tanh")"), "(nothing was thrown)");
  for (const char* op : {"from_file", "save", "_print", "prim::PythonOp", "acme::run",
                         "_unsafe_index", "set_", "_backward"})
    EXPECT_THAT(refusal_of(op, small), HasSubstr("r.json:2: " + std::string(op) + " is refused"))
        << op;
  EXPECT_THAT(refusal_of("gelu", small + R"(, "/etc/passwd")"), HasSubstr("the only text"));
  EXPECT_THAT(refusal_of("relu", R"({"tensor": "float32", "shape": [2], "strides": [-1]})"),
              HasSubstr("negative"));
  EXPECT_THAT(complaint_of([&] { read_replay(write("t.json", trace_.text())); }),
              HasSubstr("perfrepro import"));
}

TEST_F(Importing, RefusesSizesPastTheLimits) {
  const std::map<std::string, std::string> too_large = {
      {"relu", R"({"tensor": "int8", "shape": [4294967296, 4294967296, 4]})"},
      {"abs", R"({"tensor": "int8", "shape": [2], "strides": [9000000000000000000]})"},
      {"zeros", "[100000, 100000]"},
      {"arange", "0, 1, 1e-12"},
      {"randperm", "10000000000"},
      {"eye", "1000000"}};
  for (const auto& [op, arguments] : too_large)
    EXPECT_THAT(refusal_of(op, arguments), HasSubstr("2^32 elements")) << op;
  EXPECT_THAT(refusal_of("relu", R"({"tensor": "complex128", "shape": [4000000000]})"),
              HasSubstr("32 GiB"));
  EXPECT_EQ(refusal_of("slice_backward",
                       R"({"tensor": "int8", "shape": [2]}, [4], 0, 2, 9223372036854775807, 1)"),
            "(nothing was thrown)");
}

TEST(Fillings, KeepIndicesLabelsAndProbabilitiesValid) {
  const auto range_of = [](const std::string& op, const Strings& described, std::size_t index) {
    OpArguments arguments = read_op_call(profiled(described)).value().arguments;
    choose_fillings(op, arguments);
    return std::pair(arguments[index].tensor.filling.low, arguments[index].tensor.filling.high);
  };
  EXPECT_EQ(range_of("embedding", {"float [50,8]", "long int [4]"}, 1), std::pair(0.0, 50.0));
  EXPECT_EQ(range_of("cross_entropy_loss", {"float [4,10,7]", "long int [4,7]"}, 1),
            std::pair(0.0, 10.0));
  EXPECT_EQ(range_of("nll_loss_backward", {"float []", "float [4,10]", "long int [4]"}, 2),
            std::pair(0.0, 10.0));
  EXPECT_EQ(range_of("scatter_add_", {"float [3,9]", "Scalar -1", "long int [3,2]"}, 2),
            std::pair(0.0, 9.0));
  EXPECT_EQ(range_of("binary_cross_entropy", {"float [4]", "float [4]"}, 0), std::pair(0.01, 0.99));
  EXPECT_EQ(range_of("remainder", {"long int [4]", "long int []"}, 1), std::pair(1.0, 100.0));
  EXPECT_EQ(range_of("an_unknown_op", {"long int [4]"}, 0), std::pair(0.0, 1.0));
}

}  // namespace
}  // namespace perfrepro
