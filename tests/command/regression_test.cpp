#include <fmt/format.h>

#include "matrix/install/python_environment.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// Follows the regressions of tests/workloads/regressing.py, with the torch of `current`.
class Regression : public CommandTest {
 protected:
  void SetUp() override {
    const Installation installation = Installation::find({});
    const StackResolver resolver(installation, Device{});
    try {
      python_ = provide_python(resolver.provide(resolver.plan("current")), {});
    } catch (const CannotRunHere& error) {
      PERFREPRO_SKIP_OUTSIDE_CI(error.what());
    }
  }

  static std::string workload(const std::string& name) {
    return source_folder() / "tests" / "workloads" / "regressing.py" / name;
  }

  /// Makes the fake micromamba offer these releases, each of them `current` under another version.
  void offer_releases(const std::string& releases) {
    const fs::path fakes = source_folder() / "tests" / "fakes";
    const std::string torch = "template/lib/python3/site-packages/torch/";
    write(torch + "__init__.py", read_file(fakes / "relabelled_torch.py"));
    write(torch + "include/ATen/ATen.h", "");
    const fs::path libraries = path(torch + "lib");
    fs::create_directories(libraries);
    fs::copy_file(python_.libtorch.root / "lib" / "libc10.so", libraries / "libc10.so");
    for (const auto& library : folder_entries(python_.libtorch.root / "lib")) {
      if (includes(library.filename().string(), ".so") && library.filename() != "libc10.so")
        fs::create_symlink(library, libraries / library.filename());
    }
    // A conda environment's torch needs the libstdc++ that lies beside its Python.
    for (const auto& library :
         folder_entries(fs::canonical(python_.interpreter).parent_path() / "../lib")) {
      if (starts_with(library.filename().string(), "libstdc++"))
        fs::create_symlink(library, path("template/lib") / library.filename());
    }
    const fs::path launcher = write(
        "template/bin/python3",
        fmt::format(
            "#!/bin/sh\nPYTHONPATH=\"${{0%/bin/*}}/lib/python3/site-packages\" exec {} \"$@\"\n",
            shell_line({python_.interpreter})));
    fs::permissions(launcher, fs::perms::owner_all);

    fs::remove(path("cache/stacks"));
    set_variable("PATH", fakes.string() + ":" + environment_variable("PATH"));
    set_variable("FAKE_CONDA_LOG", path("conda.log"));
    set_variable("FAKE_CONDA_TEMPLATE", path("template"));
    set_variable("FAKE_CONDA_RELEASES", releases);
  }

 private:
  PythonEnvironment python_;
};

TEST_F(Regression, IsBisectedPastAReleaseThatWillNotInstall) {
  offer_releases("2.3.0 2.3.1 2.4.0 2.5.0 2.5.1");
  EXPECT_THAT(expect(0, {"bisect", workload("memory"), "torch=2.3.0,source=conda",
                         "torch=2.5.1,source=conda", "--metric", "memory", "--device", "cpu"}),
              HasSubstr("torch 2.5.0 is the first slow release of those tested"));
  const Json found = result();
  EXPECT_EQ(found.at("axis"), "torch");
  EXPECT_EQ(found.at("last_good"), "2.3.1");
  EXPECT_EQ(found.at("first_bad"), "2.5.0");
  EXPECT_THAT(found.at("untested").get<Strings>(), ElementsAre("2.4.0", "2.4.1"));
  EXPECT_THAT(found.at("points").dump(),
              AllOf(HasSubstr("nothing provides mkl"), HasSubstr("from conda")));
  EXPECT_EQ(found.at("final_pair").at("candidate").at("environment").at("torch"), "2.5.0");
  EXPECT_THAT(folder_entries(path("cache/bisect")), IsEmpty())
      << "a finished search is not resumed";
}

TEST_F(Regression, IsExplainedByTheOpThatOnlyOneStackRuns) {
  const std::string printed = expect(
      1, {"explain", workload("extra_op"), "current", "current,env.EXTRA_OP=1", "--device", "cpu"});
  const Json explained = result();
  EXPECT_EQ(explained.at("comparison").at("cases").at(0).at("verdict"), "slower") << printed;
  EXPECT_EQ(explained.at("ops").at(0).at("name"), "aten::logcumsumexp") << printed;
  EXPECT_GT(explained.at("ops").at(0).at("share"), 0.5);
  EXPECT_THAT(explained.value("summary", ""), HasSubstr("aten::logcumsumexp on 131072"));
  // With one torch on both sides, the op alone could show nothing.
  EXPECT_THAT(printed, Not(HasSubstr("snippet")));
}

}  // namespace
}  // namespace perfrepro
