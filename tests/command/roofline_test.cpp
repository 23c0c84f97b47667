#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

using OwnRoofline = PythonTest;

TEST_F(OwnRoofline, IsCountedFromTheOpsOfAPythonFileAndThenHeld) {
  const std::string file = write("layer.py", R"(import torch
def bench_step(device):
    layer, x = torch.nn.Linear(48, 32), torch.randn(16, 48, requires_grad=True)
    return lambda: layer(x).sum().backward()
def bench_no_op(device):
    return lambda: 1
)");
  EXPECT_THAT(expect(0, {"record", file, "--roofline", "--processes", "3", "--tolerance", "1e9"}),
              HasSubstr("not recorded: it has no op to count"));
  const Json entry = JsonNode::load(path("thresholds/portable.json")).raw().at("thresholds").at(0);
  // The product, and one for the gradient of each factor, to four digits.
  EXPECT_NEAR(entry.at("roofline").at("flops").at("float32"), 3 * 2 * 16 * 48 * 32, 100);
  EXPECT_THAT(expect(0, {"run", file + "/step", "--strict"}), HasSubstr("roofline"));
  EXPECT_TRUE(case_named("layer/step").contains("share_of_peak"));
}

using Strict = PythonTest;

TEST_F(Strict, FailsOnACaseThatOnlyTheCandidateSkips) {
  const std::string file = write("pair.py", R"(import os, unittest
def bench_kept(device):
    return lambda: 1
def bench_lost(device):
    if os.environ.get("LOSE"):
        raise unittest.SkipTest("no such kernel")
    return lambda: 1
)");
  Strings arguments = {"compare",  file,     "current",     "current,env.LOSE=1",
                       "--metric", "memory", "--tolerance", "900"};
  EXPECT_THAT(expect(0, arguments), HasSubstr("pair/lost ran on the base but was skipped"));
  arguments.emplace_back("--strict");
  expect(1, arguments);
}

}  // namespace
}  // namespace perfrepro
