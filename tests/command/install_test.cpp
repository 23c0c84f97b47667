#include <future>

#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// Installs from tests/fakes/micromamba, and with the real pip from an index on disk.
class Installing : public CommandTest {
 protected:
  Installing() {
    fs::remove(path("cache/stacks"));
    set_variable("PATH", (source_folder() / "tests" / "fakes").string() + ":" +
                             environment_variable("PATH"));
    set_variable("FAKE_CONDA_LOG", write("conda.log", ""));
    set_variable("PERFREPRO_PIP_INDEX", "file://" + path("index/{cuda}").string());
    set_variable("CUDA_VISIBLE_DEVICES", "");
  }
  [[nodiscard]] Strings conda_calls() const { return split(read_file(path("conda.log")), '\n'); }

  static constexpr const char* kStack = "torch=2.3.0,source=conda";
};

TEST_F(Installing, HappensOnceEvenWhenAskedTwiceAtOnce) {
  set_variable("FAKE_CONDA_DELAY", "1");
  auto other = std::async(std::launch::async, [&] {
    return run_command(command({"stacks", "install", kStack}));
  });
  EXPECT_THAT(expect(0, {"stacks", "install", kStack}), HasSubstr("is ready: torch 2.3.0"));
  EXPECT_TRUE(other.get().status.ok());
  EXPECT_THAT(conda_calls(), Contains("create").Times(1));
}

TEST_F(Installing, IsDoneAgainAfterAnInterruption) {
  set_variable("FAKE_CONDA_DELAY", "1000");
  EXPECT_EQ(interrupt_after("installing torch", {"stacks", "install", kStack}), 130);
  EXPECT_THAT(expect(0, {"stacks"}), HasSubstr("0 packages installed"));
  set_variable("FAKE_CONDA_DELAY", "0");
  expect(0, {"stacks", "install", kStack});
  EXPECT_THAT(expect(0, {"stacks"}),
              AllOf(HasSubstr("1 package installed"), Not(HasSubstr("unfinished"))));
}

TEST_F(Installing, CanBeListedAndUndoneAfterAnInterruption) {
  set_variable("FAKE_CONDA_DELAY", "1000");
  EXPECT_EQ(interrupt_after("installing torch", {"stacks", "install", kStack}), 130);
  EXPECT_THAT(expect(0, {"stacks", "--json", path("result.json")}), HasSubstr("unfinished"));
  EXPECT_EQ(result().at("unfinished").at(0).at("name"), "torch-2.3.0-cpu-conda");
  expect(0, {"stacks", "remove", kStack});
  EXPECT_FALSE(fs::exists(path("cache/stacks/torch-2.3.0-cpu-conda")));
}

TEST_F(Installing, ReportsTheInstallersOwnWordsAndLeavesNothing) {
  EXPECT_THAT(expect(3, {"stacks", "install", "torch=2.4.0,source=conda"}),
              HasSubstr("nothing provides mkl"));
  EXPECT_FALSE(fs::exists(path("cache/stacks/torch-2.4.0-cpu-conda")));
}

TEST_F(Installing, CanBeListedAndUndone) {
  expect(0, {"stacks", "install", kStack});
  expect(0, {"stacks", "--json", path("result.json")});
  EXPECT_EQ(result().at("installed").at(0).at("name"), "torch-2.3.0-cpu-conda");
  EXPECT_GT(result().at("installed").at(0).at("bytes"), 0);
  expect(2, {"stacks", "remove", "current"});
  expect(0, {"stacks", "remove", "torch=2.3.0"});
  EXPECT_FALSE(fs::exists(path("cache/stacks/torch-2.3.0-cpu-conda")));
}

TEST_F(Installing, IsSkippedBeforeAnyDownloadWithoutAGpu) {
  expect(77, {"run", "conv2d", "--stack", "cu102-1.7"});
  EXPECT_THAT(outcome("conv2d"), StartsWith("skipped: this machine has no GPU"));
  expect(77, {"compare", "conv2d", "current,cudnn=9.14", "current,cudnn=9.19"});
  EXPECT_THAT(conda_calls(), IsEmpty());
}

TEST_F(Installing, RefusesAnUnknownReleaseWithTheNearest) {
  EXPECT_THAT(expect(2, {"run", "conv2d", "--stack", "torch=2.3.7,source=conda"}),
              HasSubstr("the nearest are 2.3.0, 2.4.0"));
}

TEST_F(Installing, TakesAWheelFromTheIndexForItsCuda) {
  const std::string wheel = "torch-2.3.0+cu118-py3-none-any.whl";
  const std::string record = "wheel/torch-2.3.0+cu118.dist-info";
  write("wheel/torch/lib/libc10.so", "");
  write("wheel/torch/lib/libc10_cuda.so", "");
  write("wheel/torch/include/ATen/ATen.h", "");
  write("wheel/torch/version.py", "__version__ = '2.3.0+cu118'\ncuda = '11.8'\n");
  write(record + "/METADATA", "Metadata-Version: 2.1\nName: torch\nVersion: 2.3.0+cu118\n");
  write(record + "/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  write(record + "/RECORD", "");
  write("index/cu118/torch/index.html",
        "<!DOCTYPE html><a href=\"" + wheel + "\">" + wheel + "</a>");
  run_command({{"python3", "-m", "zipfile", "-c", path("index/cu118/torch") / wheel,
                path("wheel/torch"), path(record)}});
  EXPECT_THAT(expect(0, {"stacks", "install", "torch=2.3.0,cuda=11.8,source=pip", "--force"}),
              HasSubstr("torch-2.3.0-cuda11.8-pip"));
}

}  // namespace
}  // namespace perfrepro
