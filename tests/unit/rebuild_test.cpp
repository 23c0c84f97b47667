#include <chrono>

#include "support/process.hpp"
#include "tests/helpers.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

class Rebuilding : public InScratchFolder, public testing::WithParamInterface<const char*> {
 protected:
  /// Every version has the same size and the same date, long ago.
  void write_dated(const std::string& name, const std::string& content) {
    fs::last_write_time(write("my source/" + name, content), long_ago_);
  }

  /// Builds the program, and returns its exit status.
  int build_and_run() {
    const Completed built = build_targets("cmake", path("build"), {"program"});
    EXPECT_TRUE(built.status.ok()) << built.log;
    return run_command({{path("build/program")}}).status.code;
  }

 private:
  fs::file_time_type long_ago_ = fs::file_time_type::clock::now() - std::chrono::hours(1000);
};

TEST_P(Rebuilding, FollowsContentAndNotDates) {
  if (GetParam() == std::string("Ninja") && !find_program("ninja"))
    PERFREPRO_SKIP_OUTSIDE_CI("no ninja");
  write_dated("CMakeLists.txt",
              "cmake_minimum_required(VERSION 3.25)\nproject(program CXX)\n"
              "add_executable(program main.cpp)\n");
  write_dated("main.cpp", "#include \"the size.hpp\"\nint main() { return 10 + kSize; }\n");
  write_dated("the size.hpp", "const int kSize = 1;\n");
  const Completed configured =
      run_command({{"cmake", "-S", path("my source"), "-B", path("build"), "-G", GetParam()}});
  ASSERT_TRUE(configured.status.ok()) << configured.log;
  EXPECT_EQ(build_and_run(), 11);

  write_dated("the size.hpp", "const int kSize = 2;\n");
  EXPECT_EQ(build_and_run(), 12);
  write_dated("main.cpp", "#include \"the size.hpp\"\nint main() { return 20 + kSize; }\n");
  EXPECT_EQ(build_and_run(), 22);

  const auto linked = fs::last_write_time(path("build/program"));
  write_dated("the size.hpp", "const int kSize = 2;\n");
  EXPECT_EQ(build_and_run(), 22);
  EXPECT_TRUE(fs::last_write_time(path("build/program")) == linked) << "the content is the same";

  fs::remove(path("build/inputs"));
  write_dated("the size.hpp", "const int kSize = 3;\n");
  EXPECT_EQ(build_and_run(), 23) << "a build with no record of its inputs cannot be trusted";
}

INSTANTIATE_TEST_SUITE_P(Generators, Rebuilding, testing::Values("Ninja", "Unix Makefiles"));

}  // namespace
}  // namespace perfrepro
