#include "matrix/probe.hpp"

#include "support/process.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

using Probing = InScratchFolder;

TEST_F(Probing, FindsTorchWithoutImportingIt) {
  ASSERT_TRUE(
      run_command({{"python3", "-m", "venv", "--without-pip", path("an env")}}).status.ok());
  const Interpreter bare = probe_interpreter(path("an env/bin/python")).value();
  EXPECT_THAT(bare.version, StartsWith("3."));
  EXPECT_FALSE(bare.has_pip);
  EXPECT_TRUE(bare.torch.empty());

  const fs::path site = bare.sites.at(0);
  write_file_atomically(site / "torch" / "__init__.py", "raise SystemExit('imported')\n");
  write_file_atomically(site / "greeting.pth", "import sys; sys.stdout.write('hello')\n");
  EXPECT_EQ(probe_interpreter(path("an env/bin/python")).value().torch, site / "torch");
}

TEST_F(Probing, CountsThePlainFolderOfAStacksWheelsAmongItsPackages) {
  ASSERT_TRUE(run_command({{"python3", "-m", "venv", "--without-pip", path("env")}}).status.ok());
  const auto sites = [&] { return probe_interpreter(path("env/bin/python")).value().sites; };
  const fs::path site = sites().at(0);
  write("prefix/torch/__init__.py", "");
  write("prefix/torch-2.15.0.dist-info/METADATA", "");
  write_file_atomically(site / "stack.pth", path("prefix").string() + '\n');
  EXPECT_THAT(sites(), ElementsAre(site.string(), path("prefix").string()));
}

TEST_F(Probing, GivesNothingForWhatIsNotPython) {
  for (const fs::path& program : {path("absent"), write("text", ""), fs::path("true")})
    EXPECT_FALSE(probe_interpreter(program).has_value()) << program;
}

}  // namespace
}  // namespace perfrepro
