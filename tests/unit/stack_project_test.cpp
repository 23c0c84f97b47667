#include <regex>

#include "support/process.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

/// Configures matrix/project for a wheel that has CUDA's runtime headers, beside another CUDA.
class AbiCheck : public InScratchFolder {
 protected:
  void SetUp() override {
    if (!find_program("make")) PERFREPRO_SKIP_OUTSIDE_CI("no make");
    for (const char* file :
         {"site/torch/lib/libc10.so", "site/torch/lib/libc10_cuda.so",
          "site/torch/include/ATen/ATen.h", "site/nvidia/cuda_runtime/include/cuda_runtime_api.h",
          "toolkit/include/crt/host_config.h", "toolkit/include/cupti.h", "driver.so"}) {
      write(file, "");
    }
    write("site/torch/version.py", "__version__ = '2.10.0'\ncuda = '12.8'\n");
  }

  /// With make, since Ninja would not wait for another object library in any case.
  void configure() {
    const Completed configured =
        run_command({{"cmake", "-GUnix Makefiles", "-S", source_folder() / "matrix" / "project",
                      "-B", path("build"), "-DPERFREPRO_LIBTORCH=" + path("site/torch").string(),
                      "-DPERFREPRO_DRIVER=" + path("driver.so").string()},
                     {{"CUDA_HOME", path("toolkit")}}});
    ASSERT_TRUE(configured.status.ok()) << configured.log;
  }
};

TEST_F(AbiCheck, IsNotMadeWithAnotherCudasCupti) {
  configure();
  EXPECT_THAT(read_file(path("build/compile_commands.json")), Not(HasSubstr("nvidia_abi_check")));
}

TEST_F(AbiCheck, IsNoPartOfAReprosBuild) {
  write("site/nvidia/cuda_cupti/include/cupti.h", "");
  configure();
  EXPECT_THAT(read_file(path("build/compile_commands.json")), HasSubstr("nvidia_abi_check"));
  EXPECT_THAT(run_command({{"make", "--dry-run", "-C", path("build"), "harness"}}).output,
              AllOf(HasSubstr("harness.dir"), Not(HasSubstr("nvidia_abi_check"))));
}

// `ctest -L` takes a regular expression, so `-L found` would also select `founding`.
TEST(ShippedRepros, HaveNoLabelThatIsPartOfAnother) {
  const std::regex declared("LABELS ([a-z -]+)");
  Strings labels = {"compare", "sweep"};
  for (const auto& folder : folder_entries(source_folder() / "repros")) {
    if (!fs::is_directory(folder)) continue;
    const std::string text = read_file(folder / "CMakeLists.txt");
    std::smatch found;
    ASSERT_TRUE(std::regex_search(text, found, declared)) << folder;
    for (const auto& label : split(trim(found.str(1)), ' ')) add_once(labels, label);
  }
  for (const auto& label : labels)
    EXPECT_THAT(labels, Contains(HasSubstr(label)).Times(1)) << label;
}

}  // namespace
}  // namespace perfrepro
