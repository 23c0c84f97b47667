#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class OwnWorkload : public CommandTest {
 protected:
  /// A Python file needs PyTorch, and `current` may be a LibTorch alone.
  bool has_python(const Strings& arguments) {
    printed_ = run_command(command(arguments)).log;
    return !includes(printed_, "is a LibTorch alone");
  }

  std::string printed_;
};

TEST_F(OwnWorkload, RunsEachFunctionOfAPythonFileAndNamesItsFaults) {
  if (!has_python({"run", python_file("probe.py"), "--budget", "0.001", "--stack",
                   "current,dtype=float64,channels_last=on,cudnn.benchmark=off"}))
    PERFREPRO_SKIP_OUTSIDE_CI(printed_);
  for (const char* key : {"wall_ms", "device_ms", "first_call_ms"})
    EXPECT_GT(case_named("probe/allocate").value(key, 0.0), 0) << key;
  EXPECT_NEAR(case_named("probe/allocate").value("memory_mib", 0.0), 80, 3);
  EXPECT_EQ(outcome("probe/settings"), "skipped: torch.float64 (48, 1, 12, 3) False");
  EXPECT_THAT(outcome("probe/raises"),
              AllOf(StartsWith("error: probe.py raised RuntimeError: mat1 and mat2"),
                    HasSubstr("torch.ones(2, 3) @"), Not(HasSubstr("perfrepro_worker"))));
  EXPECT_THAT(outcome("probe/returns_nothing"), HasSubstr("must return the callable to time"));
  EXPECT_THAT(result().at("environment").value("python", ""), StartsWith("3."));
}

TEST_F(OwnWorkload, ComparesAPythonFileAndItsValues) {
  if (!has_python({"compare", python_file("probe.py/allocate"), "current",
                   "current,env.PROBE_MIB=120", "--metric", "memory"}))
    PERFREPRO_SKIP_OUTSIDE_CI(printed_);
  EXPECT_EQ(outcome("probe/allocate"), "slower: ");
  EXPECT_THAT(printed_, AllOf(HasSubstr("explain " + python_file("probe.py/allocate")),
                              EndsWith("returns different values on the two stacks: output 0 "
                                       "differs by 67%; judged by peak memory\n")));
  EXPECT_THAT(read_file(path("result.json")), Not(HasSubstr("\"values\"")));
}

// PyPI's 2.10 and 2.16 draw the same float32 numbers from a seed, and other float16 ones.
TEST_F(OwnWorkload, DoesNotCompareValuesThatAnotherGeneratorOfShortFloatsDrew) {
  const std::string file = write("short.py", R"(import os, torch
plain = torch.Tensor.normal_
if os.environ.get("LATER"):
    torch.Tensor.normal_ = lambda x: plain(x).neg_() if x.dtype == torch.float16 else plain(x)
def bench_drawn(device):
    x = torch.empty(64, dtype=torch.float16).normal_()
    return lambda: x.float()
)");
  if (!has_python({"compare", file, "current", "current,env.LATER=1", "--metric", "memory"}))
    PERFREPRO_SKIP_OUTSIDE_CI(printed_);
  EXPECT_GE(case_named("short/drawn").at("base").at("processes"), 2) << printed_;
  EXPECT_THAT(printed_, Not(HasSubstr("different values")));
}

TEST_F(OwnWorkload, SaysWhyAPythonFileCannotBeUsed) {
  EXPECT_THAT(expect(2, {"run", write("plain.py", "x = 1\n")}),
              HasSubstr("has no bench_ function"));
  EXPECT_THAT(expect(2, {"run", path("absent.py")}), HasSubstr("does not exist"));
  EXPECT_THAT(expect(2, {"run", "conv2d", "--with", "numpy"}), HasSubstr("are for a Python file"));
  if (!has_python(
          {"run", write("conv2d.py", "import no_such_package\ndef bench_a(device): pass\n")}))
    PERFREPRO_SKIP_OUTSIDE_CI(printed_);
  EXPECT_THAT(outcome("conv2d_py"),
              AllOf(HasSubstr("--with PACKAGE"), HasSubstr("conv2d.py\", line 1")));
}

TEST_F(OwnWorkload, ReplaysWhatWasCapturedAndListsWhatTheStackLacks) {
  if (!has_python({"import", python_file("training.py/step"), "-o", path("step.json"), "--json",
                   path("result.json")}))
    PERFREPRO_SKIP_OUTSIDE_CI(printed_);
  EXPECT_GT(result().at("coverage"), 0);
  const std::string replay = read_file(path("step.json"));
  EXPECT_THAT(replay, AllOf(HasSubstr("\"tanh\""), HasSubstr("\"embedding_backward\""),
                            HasSubstr("\"index\""), Not(HasSubstr("randperm"))));
  write("step.json", replace_all(replay, "\"ops\": [", R"("ops": [
      {"name": "future", "op": "op_of_tomorrow", "count": 1, "arguments": []},
      {"name": "scripted", "op": "len", "count": 1, "arguments": [{"tensor": "int8", "shape": [1]}]},
      {"name": "misfit", "op": "mm", "count": 1, "arguments": [{"tensor": "int8", "shape": [1]}]},)"));
  expect(0, {"run", path("step.json"), "--budget", "0.001"});
  EXPECT_EQ(outcome("step/future"), "skipped: this stack lacks the op aten::op_of_tomorrow");
  EXPECT_EQ(outcome("step/scripted"), "skipped: this stack lacks the op aten::len");
  EXPECT_THAT(outcome("step/misfit"), HasSubstr("takes other arguments"));
  const Json cases = result().at("cases");
  double sum = 0;
  for (std::size_t index = 4; index < cases.size(); ++index) {
    EXPECT_EQ(cases[index].at("verdict"), "unchecked") << cases[index].value("reason", "");
    sum += cases[index].value("count", 0.0) * cases[index].value("wall_ms", 0.0);
  }
  EXPECT_NEAR(case_named("step/total").value("wall_ms", 0.0), sum, sum * 1e-4);
}

TEST_F(OwnWorkload, IsExplainedDownToItsOpsWithASnippetThatRuns) {
  if (!has_python({"explain", python_file("training.py/scan"), "--snippet", path("snippet.py"),
                   "-o", path("report.html")}))
    PERFREPRO_SKIP_OUTSIDE_CI(printed_);
  const Json explained = result();
  Strings ops;
  for (const auto& op : explained.at("ops"))
    ops.push_back(op.value("name", "") + " on " + op.value("shapes", ""));
  EXPECT_THAT(ops, AllOf(Contains("aten::logcumsumexp on 1048576"),
                         Contains("aten::logcumsumexp backward on 1048576")));
  EXPECT_THAT(explained.at("snippet").value("outcome", ""), StartsWith("alone it takes"));
  EXPECT_THAT(read_file(path("snippet.py")), HasSubstr("torch.ops.aten.logcumsumexp(x1, 0)"));
  EXPECT_THAT(read_file(path("report.html")), HasSubstr("Where the time goes in training/scan"));
}

}  // namespace
}  // namespace perfrepro
