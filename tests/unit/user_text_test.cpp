#include "matrix/matrix_file.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

using UsersText = InScratchFolder;

TEST_F(UsersText, AStacksPathMayHoldCommasAndEqualsSigns) {
  for (const char* name : {"a,b", "lr=1,seed=2", "a, b,,c/venv", "x,cuda=12.1/venv"}) {
    fs::create_directories(path(name));
    const StackSpec spec = Matrix().parse(path(name).string() + ",dtype=bf16,env.A=/b");
    EXPECT_EQ(spec.folder, path(name));
    EXPECT_EQ(spec.keys.size(), 2U);
    EXPECT_EQ(split_stack(join_stack(split_stack(spec.text))).head, path(name));
  }
}

TEST_F(UsersText, SoMayARelativePath) {
  const fs::path before = fs::current_path();
  fs::current_path(path(""));
  for (const std::string name : {"lr=1,seed=2/venv", "a,b", "torch=2.3/venv"}) {
    fs::create_directories(name);
    EXPECT_NO_THROW(
        EXPECT_EQ(Matrix().parse(name + ",dtype=bf16").text, "./" + name + ",dtype=bf16"));
  }
  fs::current_path(before);
}

TEST_F(UsersText, AMisspeltKeyAfterAPathIsStillOne) {
  fs::create_directories(path("a,b"));
  const auto complaint = [&](const char* text) {
    return complaint_of([&] { static_cast<void>(Matrix().parse(path(text))); });
  };
  EXPECT_THAT(complaint("a,b,cudn=9"), HasSubstr("unknown stack key 'cudn'; did you mean"));
  EXPECT_THAT(complaint("c,d=e"), EndsWith("c,d=e does not exist"));
}

TEST_F(UsersText, ACacheThatCannotBeWrittenNamesTheCure) {
  write("cache", "a file, so that even root can make no folder here");
  EXPECT_THAT(complaint_of([&] { write_file_atomically(cache_folder() / "history" / "a", ""); }),
              HasSubstr("set PERFREPRO_CACHE"));
  write("cache2", "");
  EXPECT_THAT(complaint_of([&] { write("cache2/a", ""); }),
              AllOf(HasSubstr("cannot write"), Not(HasSubstr("PERFREPRO_CACHE"))));
}

}  // namespace
}  // namespace perfrepro
