#include <future>

#include "tests/command/command_fixture.hpp"
#include "tests/command/made_up_wheel.hpp"

namespace perfrepro {
namespace {

/// Installs from tests/fakes/micromamba, and with the real uv from an index on disk.
class Installing : public CommandTest {
 protected:
  Installing() {
    set_variable("PATH", (source_folder() / "tests" / "fakes").string() + ":" + path_with_uv());
    fs::remove(path("cache/stacks"));
    set_variable("FAKE_CONDA_LOG", write("conda.log", ""));
    set_variable("PERFREPRO_PIP_INDEX", "file://" + path("index/{cuda}").string());
    set_variable("CUDA_VISIBLE_DEVICES", "");
  }
  [[nodiscard]] Strings conda_calls() const { return split(read_file(path("conda.log")), '\n'); }

  /// Puts a wheel with these files into the index for a variant, such as "cu118".
  void offer_wheel(const std::string& variant, const std::string& name, const std::string& version,
                   const StringMap& files, const std::string& metadata = "") {
    const fs::path folder = fs::path("index") / variant / name;
    const std::string wheel = make_wheel(path(folder), name, version, files, metadata).filename();
    write(folder / "index.html", "<!DOCTYPE html><a href=\"" + wheel + "\">" + wheel + "</a>");
  }

  /// `cuda` is a Python literal.
  void offer_torch(const std::string& variant, const std::string& version, const std::string& cuda,
                   const std::string& metadata = "") {
    StringMap files = {
        {"lib/libc10.so", ""},
        {"include/ATen/ATen.h", ""},
        {"version.py", "__version__ = '" + version + "'\ncuda: Optional[str] = " + cuda + "\n"}};
    if (cuda != "None") files["lib/libc10_cuda.so"] = "";
    offer_wheel(variant, "torch", version, files, metadata);
  }

  /// Its name tells for which Python a torch is.
  static std::string extension_module() {
    const std::string abi = trim(
        run_command({{"python3", "-c", "import sys; print(sys.implementation.cache_tag)"}}).output);
    return "_C." + abi + "-x86_64-linux-gnu.so";
  }

  static constexpr const char* kStack = "torch=2.3.0,source=conda";
};

TEST_F(Installing, NightliesInAFolderAreBisectedToTwoCommits) {
  for (const std::string day : {"01", "02", "03", "05", "06", "07"}) {
    const std::string version = "2.9.0.dev202508" + day + "+cpu";
    make_wheel(
        path("nightlies"), "torch", version,
        {{"lib/libc10.so", ""},
         {"include/ATen/ATen.h", ""},
         {extension_module(), ""},
         {"version.py", "__version__ = '" + version + "'\ngit_version = 'abc" + day + "'\n"}});
  }
  set_variable("PERFREPRO_PIP_INDEX", path("nightlies"));
  set_variable("PIP_NO_INDEX", "1");
  const fs::path script = write("day.py",
                                "from importlib.metadata import version\nprint('value', 10 if "
                                "version('torch') < '2.9.0.dev20250805' else 30)\n");
  EXPECT_THAT(expect(0, {"bisect", "torch=2.9.0.dev20250801", "torch=2.9.0.dev20250807", "--figure",
                         "value (\\d+)", "--lower-is-better", "--", "python", script}),
              AllOf(HasSubstr("torch 2.9.0.dev20250805 is the first slow nightly"),
                    HasSubstr("the commits abc03..abc05")));
  EXPECT_EQ(result().at("last_good"), "2.9.0.dev20250803");
  EXPECT_THAT(expect(2, {"stacks", "install", "torch=2.9.0,source=pip"}),
              HasSubstr("there is no torch 2.9.0"));
  EXPECT_THAT(expect(2, {"stacks", "install", "torch=2.9.0.dev20250804"}),
              HasSubstr("the nearest are 2.9.0.dev20250802, 2.9.0.dev20250803"));
}

TEST_F(Installing, AFreezeGetsTheCudnnThatItPinsBesideItsTorch) {
  make_wheel(path("wheels"), "torch", "2.12.0",
             {{"lib/libc10.so", ""},
              {"include/ATen/ATen.h", ""},
              {extension_module(), ""},
              {"version.py", "__version__ = '2.12.0'\n"}},
             "Requires-Dist: nvidia-cudnn-cu12==9.1\n");
  for (const std::string minor : {"1", "5"})
    make_wheel(path("wheels"), "nvidia-cudnn-cu12", "9." + minor, {{"minor", minor}});
  make_wheel(path("wheels"), "models", "1.0", {{"__init__.py", ""}}, "Requires-Dist: torch\n");
  set_variable("PERFREPRO_PIP_INDEX", path("wheels"));
  set_variable("PIP_NO_INDEX", "1");
  const fs::path script = write(
      "beside.py",
      "from importlib.metadata import distribution\n"
      "print('value', distribution('torch').locate_file('nvidia_cudnn_cu12/minor').read_text())\n");
  expect(1, {"compare", write("a.txt", "torch==2.12.0\nnvidia-cudnn-cu12==9.1\n"),
             write("b.txt", "torch==2.12.0\nnvidia-cudnn-cu12==9.5\nmodels==1.0\n"), "--figure",
             "value (\\d+)", "--lower-is-better", "--", "python", script});
  EXPECT_EQ(result().at("cases").at(0).at("ratio"), 5);
  EXPECT_EQ(result().at("candidate").at("environment").at("packages").at("nvidia-cudnn-cu12"),
            "9.5");
  expect(1, {"compare", path("a.txt"), path("a.txt").string() + ",pkg.nvidia-cudnn-cu12=9.5",
             "--figure", "value (\\d+)", "--lower-is-better", "--", "python", script});
}

TEST_F(Installing, TwoReleasesGetOnePythonForACommand) {
  set_variable("FAKE_CONDA_RELEASES", "2.3.0 2.3.1");
  EXPECT_THAT(run_command(command({"bisect", "torch=2.3.0,source=conda", "torch=2.3.1,source=conda",
                                   "--", "python", "-c", "pass"}))
                  .log,
              HasSubstr("torch-2.3.0-cpu-conda-py3.11 (up to 3.00 GiB of disk) and "
                        "torch-2.3.1-cpu-conda-py3.11"));
}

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

TEST_F(Installing, HoldsACondaBuildToTheCudaThatWasNamed) {
  set_variable("FAKE_CONDA_CUDAS", "11.2 11.8");
  expect(0, {"stacks", "install", "torch=2.3.0,cuda=11.2,source=conda", "--force"});
  EXPECT_THAT(folder_entries(path("cache/stacks/torch-2.3.0-cuda11.2-conda/prefix/conda-meta")),
              ElementsAre(testing::Property(&fs::path::filename, "cudatoolkit-11.2.0-h0_0.json")));
}

TEST_F(Installing, GivesACondaBuildALaterCudaOnlyIfNoneWasNamed) {
  const Strings named = {"stacks", "install", "torch=2.3.0,cuda=11.2,source=conda", "--force"};
  set_variable("FAKE_CONDA_CUDAS", "11.8");
  EXPECT_THAT(expect(3, named), HasSubstr("Could not solve"));

  set_variable("LD_LIBRARY_PATH", PERFREPRO_FAKE_NVIDIA);
  set_variable("CUDA_VISIBLE_DEVICES", "0");
  set_variable("FAKE_NVIDIA_capability_major", "8");
  EXPECT_THAT(expect(0, {"stacks", "install", kStack}), HasSubstr("so it gets a later one"));
  EXPECT_THAT(expect(3, named), HasSubstr("was installed with CUDA 11.8, not 11.2"));
}

TEST_F(Installing, TakesAWheelFromTheIndexForItsCuda) {
  offer_torch("cu118", "2.3.0+cu118", "'11.8'");
  EXPECT_THAT(expect(0, {"stacks", "install", "torch=2.3.0,cuda=11.8,source=pip", "--force"}),
              HasSubstr("torch-2.3.0-cuda11.8-pip"));
}

TEST_F(Installing, TakesAWheelsOwnWordForItsCuda) {
  offer_torch("cu141", "2.99.0", "'14.1'", "Requires-Dist: nvidia-cuda-runtime==14.1.7\n");
  offer_wheel("cu141", "nvidia-cuda-runtime", "14.1.7", {{"__init__.py", ""}});
  EXPECT_THAT(expect(0, {"stacks", "install", "torch=2.99.0,cuda=14.1,source=pip", "--force"}),
              HasSubstr("torch-2.99.0-cuda14.1-pip"));
  offer_torch("cpu", "2.10.0", "None");
  EXPECT_THAT(expect(0, {"stacks", "install", "torch=2.10.0,source=pip"}),
              HasSubstr("torch-2.10.0-cpu-pip"));
}

TEST_F(Installing, JudgesMarkersByTheStacksPython) {
  // torch 2.0 is installed for Python 3.10 or earlier, whichever Python is on PATH.
  offer_torch("cpu", "2.0.1+cpu", "None",
              "Requires-Dist: early; python_version < '3.11'\n"
              "Requires-Dist: late; python_version >= '3.11'\n");
  for (const std::string name : {"early", "late"})
    offer_wheel("cpu", name, "1.0", {{"__init__.py", ""}});
  expect(0, {"stacks", "install", "torch=2.0.1,source=pip"});
  EXPECT_TRUE(fs::exists(path("cache/stacks/torch-2.0.1-cpu-pip/prefix/early")));
  EXPECT_FALSE(fs::exists(path("cache/stacks/torch-2.0.1-cpu-pip/prefix/late")));
}

}  // namespace
}  // namespace perfrepro
