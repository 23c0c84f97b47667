#include "matrix/libtorch.hpp"
#include "tests/package/package_fixture.hpp"

namespace perfrepro {
namespace {

/// The installed tree, with nothing on PATH.
class WithoutTools : public PackageTest {
 protected:
  WithoutTools() {
    set_variable("PATH", path("nothing"));
    set_variable("CXX", "");
  }

  std::string installed(bool succeeds, Strings arguments) {
    arguments = command(arguments).arguments;
    arguments[0] = unpacked() / "bin" / "perfrepro";
    return expect_of(succeeds, arguments);
  }

  /// A virtual environment, with the files by which a torch of this release is recognised.
  void make_environment(const std::string& name, const std::string& release) {
    ASSERT_TRUE(run_command({{"python3", "-m", "venv", "--without-pip", path(name)}}).status.ok());
    if (release.empty()) return;
    const fs::path torch = folder_entries(path(name) / "lib").at(0) / "site-packages" / "torch";
    for (const char* file : {"__init__.py", "lib/libc10.so", "include/ATen/ATen.h"})
      write_file_atomically(torch / file, "");
    write_file_atomically(torch / "version.py", "__version__ = '" + release + "'\n");
  }

  /// What `stacks` prints once the tree lies in that environment, as pip would have put it there.
  std::string stacks_of_wheel_in(const std::string& name) {
    fs::copy(unpacked(), path(name), fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    const fs::path home = path(name) / "share/perfrepro/home.json";
    Json description = JsonNode::load(home).raw();
    description["wheel"] = true;
    write_json_file(home, description);
    set_variable("Torch_DIR", "");
    set_variable("CMAKE_PREFIX_PATH", "");
    return expect_of(true, {path(name) / "bin" / "perfrepro", "stacks"});
  }
};

TEST_F(WithoutTools, ReprosSayWhatTheyNeed) {
  const auto names_the_cure = AllOf(HasSubstr("pip install"), HasSubstr("a C++ compiler"));
  EXPECT_THAT(installed(true, {"list"}), HasSubstr("mm [catalogue, control]: a control"));
  EXPECT_THAT(installed(false, {"run", "mm"}), names_the_cure);
  EXPECT_THAT(installed(false, {"run", test_repro("probe")}), names_the_cure);
}

TEST_F(WithoutTools, MeasuresPythonAndCountsItsWork) {
  const std::string file = write("layer.py", R"(import torch
layer, x = torch.nn.Linear(48, 32), torch.randn(16, 48, requires_grad=True)
def bench_step(device):
    return lambda: layer(x).sum().backward()
if __name__ == "__main__":
    optimizer = torch.optim.SGD(layer.parameters(), lr=0)
    while True:
        bench_step("cpu")()
        optimizer.step()
)");
  if (includes(installed(true, {"build", file}), "is a LibTorch alone"))
    PERFREPRO_SKIP_OUTSIDE_CI("`current` has no Python");
  installed(true, {"record", file, "--roofline", "--processes", "3"});
  const Json entry = JsonNode::load(path("thresholds/portable.json")).raw().at("thresholds").at(0);
  // The product, and one for the gradient of each factor, to four digits.
  EXPECT_NEAR(entry.at("roofline").at("flops").at("float32"), 3 * 2 * 16 * 48 * 32, 100);
  EXPECT_THAT(expect_of(true, {unpacked() / "bin/perfrepro", "run", "--name", "script", "--threads",
                               "1", "--budget", "0.001", "--", "python", file}),
              HasSubstr("script/step"));
  EXPECT_THAT(installed(true, {"report", "-o", path("report.html")}), HasSubstr("wrote"));
}

TEST_F(WithoutTools, CurrentIsTheTorchOfTheWheelsOwnEnvironment) {
  make_environment("own", "2.1.71");
  make_environment("active", "2.1.72");
  set_variable("PATH", path("active/bin"));
  EXPECT_THAT(stacks_of_wheel_in("own"), HasSubstr("torch=2.1.71"));
}

TEST_F(WithoutTools, CurrentIsTheActiveTorchIfTheWheelsEnvironmentHasNone) {
  make_environment("own", "");
  make_environment("active", "2.1.72");
  set_variable("PATH", path("active/bin"));
  EXPECT_THAT(stacks_of_wheel_in("own"), HasSubstr("torch=2.1.72"));
}

TEST_F(WithoutTools, FindsTheSameLibTorchAsCMake) {
  make_environment("venv", "2.9.0.dev20250101+cpu");
  for (const std::string root : {"zip/libtorch/", "conda/"}) {
    for (const char* file : {"lib/libc10.so", "lib/libc10_cuda.so", "include/ATen/ATen.h"})
      write(root + file, "");
  }
  write("zip/libtorch/build-version", "1.13.1+cu117\n");
  write("zip/libtorch/share/cmake/Torch/TorchConfig.cmake", "");
  const std::string package = "conda/lib/python3.12/site-packages/torch";
  write(package + "/version.py", "__version__ = '2.4.1.post3'\ncuda: Optional[str] = '12.0'\n");
  fs::create_directory_symlink(path("conda/lib"), path(package) / "lib");
  const fs::path script = write("locate.cmake", R"(cmake_minimum_required(VERSION 3.25)
include("${SHARE}/cmake/PerfreproLocateTorch.cmake")
_perfrepro_locate_torch(torch "${PLACE}")
message("${torch_version} ${torch_root}")
)");
  for (const auto& [place, versions] : StringMap{{"venv", "2.9.0 "},
                                                 {"venv/bin/python", "2.9.0 "},
                                                 {"zip", "1.13.1 11.7"},
                                                 {"zip/libtorch/share/cmake/Torch", "1.13.1 11.7"},
                                                 {"conda", "2.4.1 12.0"},
                                                 {package, "2.4.1 12.0"},
                                                 {"tmp", " "}}) {
    const LibTorch found = locate_libtorch(path(place)).value_or(LibTorch{});
    EXPECT_EQ(found.version + " " + found.cuda, versions) << place;
    EXPECT_EQ(trim(expect_of(
                  true, {PERFREPRO_CMAKE, "-DSHARE=" + (unpacked() / "share/perfrepro").string(),
                         "-DPLACE=" + path(place).string(), "-P", script})),
              trim(found.version + " " + found.root.string()));
  }
}

TEST_F(WithoutTools, CarriesTheLicencesOfWhatItLinks) {
  if (!fs::exists("/usr/share/doc/libbenchmark-dev/copyright"))
    GTEST_SKIP() << "Debian's copyright files are not installed";
  const fs::path licences = unpacked() / "share/doc/perfrepro/licenses";
  EXPECT_THAT(read_file(licences / "benchmark/Apache-2.0"), HasSubstr("Apache License"));
  for (const char* library : {"Boost", "CLI11", "fmt", "GTest", "nlohmann_json"})
    EXPECT_THAT(read_file(licences / library / "copyright"), HasSubstr("Copyright")) << library;
}

}  // namespace
}  // namespace perfrepro
