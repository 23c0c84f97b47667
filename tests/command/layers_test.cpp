#include "matrix/install/installed.hpp"
#include "matrix/install/layer.hpp"
#include "tests/command/command_fixture.hpp"
#include "tests/command/made_up_wheel.hpp"

namespace perfrepro {
namespace {

/// Installs made-up wheels from a folder, over `current`. Commands that import no torch tell what
/// they got through --figure, so nothing here depends on time.
class Layers : public PythonTest {
 protected:
  Layers() {
    set_variable("PATH", path_with_uv());
    set_variable("PIP_NO_INDEX", "1");
    set_variable("PIP_FIND_LINKS", path("wheels"));
  }

  fs::path offer(const std::string& name, const std::string& version, int value,
                 const std::string& metadata = "", const std::string& tag = "py3-none-any") {
    return make_wheel(path("wheels"), name, version,
                      {{"__init__.py", "VALUE = " + std::to_string(value) + "\n"}}, metadata, tag);
  }

  /// The same torch as `current`, as the user's own: its layers then go into this test's cache.
  std::string own_stack() {
    const std::string ready = expect(0, {"stacks", "install", "current"});
    return trim(ready.substr(ready.rfind(" in ") + 4));
  }

  /// A virtual environment with alpha in it. Returns its site.
  fs::path made_up_environment(const std::string& name, int value,
                               const std::string& version = "2.0") {
    make_environment_over(path(name), "python3", {});
    fs::path site = site_of(path(name));
    write_file_atomically(declare_package(site, "alpha", version) / "RECORD", "alpha.py,,\n");
    write_file_atomically(site / "alpha.py", "VALUE = " + std::to_string(value) + "\n");
    return site;
  }

  void git(Strings words) {
    words.insert(words.begin(),
                 {"git", "-C", path(""), "-c", "user.name=test", "-c", "user.email="});
    EXPECT_TRUE(run_command({words}).status.ok());
  }

  std::string run_alpha(int status, const std::string& stack, const Strings& options = {}) {
    Strings arguments = {"run",         "--stack",  stack,          "--name",
                         "alpha",       "--figure", "value (\\d+)", "--lower-is-better",
                         "--processes", "1"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    Command run = command(arguments);
    run.arguments.insert(run.arguments.end(),
                         {"--", "python", "-c", "import alpha; print('value', alpha.VALUE)"});
    const Completed completed = run_command(run);
    EXPECT_EQ(completed.status.code, status) << completed.log;
    fs::remove_all(path("cache/baselines"));
    return completed.log;
  }

  [[nodiscard]] double value() const { return case_named("alpha/figure").at("wall_ms"); }
};

TEST_F(Layers, AKeyMovesWhatItMustAndIsInstalledOnce) {
  offer("alpha", "1.0", 1);
  offer("alpha", "2.0", 2);
  offer("beta", "1.0", 1, "Requires-Dist: alpha\n");
  offer("beta", "2.0", 2, "Requires-Dist: alpha>=2\n");
  const std::string stack = own_stack() + ",pkg.alpha=1.0";
  EXPECT_THAT(run_alpha(0, stack, {"--with", "beta"}),
              HasSubstr("had to move too: beta 2.0 -> 1.0"));
  EXPECT_EQ(value(), 1);
  EXPECT_THAT(run_alpha(0, stack, {"--with", "beta"}),
              AllOf(HasSubstr("beta 2.0 -> 1.0"), Not(HasSubstr("installing"))));

  write("shadow/alpha/__init__.py", "VALUE = 9\n");
  EXPECT_THAT(
      run_alpha(3, stack + ",env.PYTHONPATH=" + path("shadow").string(), {"--with", "beta"}),
      HasSubstr("the stack declares alpha 1.0 but loaded"));
}

TEST_F(Layers, APinWithNoWheelIsAnErrorInAStackAndGivesWayInRequirements) {
  offer("alpha", "1.0", 1, "", "cp38-cp38-linux_x86_64");
  offer("alpha", "2.0", 2);
  const std::string stack = own_stack();
  EXPECT_THAT(run_alpha(3, stack + ",pkg.alpha=1.0"), HasSubstr("only for 3.8; add ,python=3.8"));
  offer("gamma", "1.0", 1);
  const fs::path freeze = write("freeze.txt", "alpha==1.0\ngamma @ file:///feedstock/gamma/work\n");
  EXPECT_THAT(run_alpha(0, stack, {"-r", freeze}),
              AllOf(HasSubstr("freeze.txt:1: 'alpha==1.0' was replaced by 2.0"),
                    HasSubstr("gamma/work' was replaced by 1.0")));
  const fs::path file =
      write("empty_bench.py", "def bench_nothing(device):\n    return lambda: 0\n");
  EXPECT_THAT(
      expect(3, {"list", file, "--stack", stack, "-r", write("typo.txt", "alpha\nalhpa==1\n")}),
      HasSubstr("typo.txt:2: 'alhpa==1' is not available"));
}

TEST_F(Layers, APinThatClashesIsAnErrorInAStackAndGivesWayInRequirements) {
  offer("alpha", "1.0", 1);
  offer("alpha", "2.0", 2);
  offer("beta", "1.0", 1, "Requires-Dist: alpha>=2\n");
  offer("gamma", "1.0", 1);
  const fs::path file = write("clash.txt", "gamma==1.0\nbeta==1.0\nalpha==1.0\n");
  EXPECT_THAT(run_alpha(0, own_stack(), {"-r", file}),
              HasSubstr("clash.txt:3: 'alpha==1.0' was replaced by 2.0"));
  EXPECT_THAT(run_alpha(3, file.string() + ",torch=none"),
              HasSubstr("clash.txt:3: 'alpha==1.0' is not available"));
}

TEST_F(Layers, TakeAnOldReleaseWhoseRangeHasAWildcard) {
  offer("alpha", "1.0", 1);
  offer("alpha", "2.0", 2);
  offer("beta", "1.0", 1, "Requires-Dist: alpha (>=1.*,<2)\n");
  run_alpha(0, "torch=none,pkg.beta=1.0");
  EXPECT_EQ(value(), 1);
}

TEST_F(Layers, AddNothingThatWasNotAskedFor) {
  offer("alpha", "1.0", 1);
  run_alpha(0, "torch=none,pkg.alpha=1.0");
  EXPECT_EQ(result().at("environment").at("packages"), (Json{{"alpha", "1.0"}}));
}

TEST_F(Layers, FollowTheContentOfLocalFiles) {
  const std::string stack = own_stack();
  for (const int built : {7, 5}) {
    run_alpha(0, stack, {"--with", offer("alpha", "1.0", built)});
    EXPECT_EQ(value(), built);
  }
  offer("alpha", "2.0", 3);
  offer("alpha", "3.0", 2);
  const fs::path requirements = write("requirements.txt", "alpha\n-c pins.txt\n");
  for (const auto& [pin, expected] : {std::pair("alpha==2.0", 3), {"alpha==3.0", 2}}) {
    write("pins.txt", pin);
    run_alpha(0, stack, {"-r", requirements});
    EXPECT_EQ(value(), expected);
  }
}

TEST_F(Layers, AreBisectedToAPackageAndItsRelease) {
  for (const int release : {1, 2, 3, 4})
    offer("alpha", std::to_string(release) + ".0", release < 3 ? 10 : 30);
  for (const char* release : {"1.0", "2.0"}) offer("beta", release, 1);
  const std::string stack = own_stack();
  const std::string printed = expect(
      0, {"bisect", stack + ",pkg.alpha=1.0,pkg.beta=1.0", stack + ",pkg.alpha=4.0,pkg.beta=2.0",
          "--figure", "value (\\d+)", "--lower-is-better", "--", "python", "-c",
          "import alpha, beta; print('value', alpha.VALUE)"});
  EXPECT_THAT(printed, AllOf(HasSubstr("plan: undo 2 changes on BAD"),
                             HasSubstr("to undo it: alpha==2.0\nchecked")));
  EXPECT_EQ(result().at("axis"), "alpha");
  EXPECT_EQ(result().at("last_good"), "2.0");
  EXPECT_EQ(result().at("first_bad"), "3.0");
}

TEST_F(Layers, ARevisionGetsItsOwnLockAndBisectNamesTheCommitThatChangedIt) {
  for (const int release : {1, 2, 3, 4})
    offer("alpha", std::to_string(release) + ".0", release < 3 ? 10 : 30);
  write("job.py", "import alpha; print('value', alpha.VALUE)\n");
  git({"init", "--quiet"});
  write(".gitignore", "*\n");
  write("pyproject.toml", "[project]\nname = 'demo'\nversion = '0'\n");
  for (const std::string version : {"1.0", "2.0", "4.0"}) {
    write("uv.lock",
          "version = 1\n[[package]]\nname = 'demo'\nversion = '0'\nsource = { virtual = '.' }\n"
          "dependencies = [{ name = 'alpha' }]\n[[package]]\nname = 'alpha'\nversion = '" +
              version + "'\nsource = { registry = 'wheels' }\n");
    git({"add", "--force", "uv.lock", "job.py", "pyproject.toml"});
    git({"commit", "--quiet", "--message", "take " + version});
  }
  const auto on_revisions = [&](int status, const char* action) {
    return expect_here(status, {action, "git=HEAD~2", "current", "--figure", "value (\\d+)",
                                "--lower-is-better", "--", "uv", "run", "python", "job.py"});
  };
  on_revisions(1, "compare");
  EXPECT_EQ(result().at("cases").at(0).at("ratio"), 3);
  EXPECT_THAT(on_revisions(0, "bisect"),
              testing::ContainsRegex("into the lock with commit [0-9a-f]+ .take 4.0"));
  EXPECT_EQ(result().at("first_bad"), "3.0");
}

TEST_F(Layers, LeaveAnOverriddenPinAsItIs) {
  offer("alpha", "1.0", 1);
  offer("gamma", "1.0", 1, "Requires-Dist: beta\n");
  const fs::path site = made_up_environment("own", 2);
  declare_package(site, "beta", "1.0", "Requires-Dist: alpha==1.0\n");
  run_alpha(0, path("own"), {"--with", "gamma"});
  EXPECT_EQ(value(), 2);
}

TEST_F(Layers, ARevisionGetsItsOwnRequirements) {
  offer("alpha", "1.0", 10);
  offer("alpha", "2.0", 30);
  write("job.py", "import alpha; print('value', alpha.VALUE)\n");
  write("requirements.txt", "-r requirements/base.txt\n");
  write("requirements/base.txt", "alpha==1.0\n");
  git({"init", "--quiet"});
  git({"add", "job.py", "requirements.txt", "requirements"});
  git({"commit", "--quiet", "--message", "first"});
  write("requirements/base.txt", "alpha==2.0\n");
  EXPECT_THAT(expect_here(1, {"compare", "git=HEAD", "current", "--figure", "value (\\d+)",
                              "--lower-is-better", "--", "python", "job.py"}),
              HasSubstr("requirements.txt differs"));
  EXPECT_EQ(result().at("cases").at(0).at("ratio"), 3);
}

TEST_F(Layers, ADateTakesThePackagesBack) {
  // A folder of wheels has no times of upload, and an index's page may.
  std::string page;
  for (const int release : {1, 2, 3, 4}) {
    const fs::path wheel = offer("alpha", std::to_string(release) + ".0", release < 3 ? 10 : 30);
    page += "<a href='file://" + wheel.string() + "' data-upload-time='202" +
            std::to_string(release) + "-01-01T00:00:00Z'>" + wheel.filename().string() + "</a>";
  }
  write("index/alpha/index.html", page);
  set_variable("PIP_NO_INDEX", "0");
  set_variable("PIP_FIND_LINKS", path("none"));
  set_variable("PIP_INDEX_URL", "file://" + path("index").string());
  declare_package(made_up_environment("own", 30, "4.0"), "newcomer", "1.0");
  const std::string own = path("own");
  EXPECT_THAT(run_alpha(0, own + ",date=2022-06-01"), HasSubstr("stay as they are: newcomer"));
  EXPECT_EQ(result().at("environment").at("packages").at("alpha"), "2.0");
  expect(0,
         {"bisect", own + ",date=2021-06-01", own, "--figure", "value (\\d+)", "--lower-is-better",
          "--", "python", "-c", "import alpha; print('value', alpha.VALUE)"});
  EXPECT_EQ(result().at("first_bad"), "3.0");
  EXPECT_THAT(run_alpha(3, own + ",date=2020-06-01"), HasSubstr("no package had a wheel"));
  EXPECT_THAT(run_alpha(2, own + ",date=2022-02-30"), HasSubstr("date takes a day"));
  EXPECT_THAT(run_alpha(2, own + ",date=2999-01-01"), HasSubstr("in the future"));
}

TEST_F(Layers, TwoEnvironmentsAreNeverSilentlyOne) {
  made_up_environment("old", 10);
  made_up_environment("copy", 10);
  write("job.py", "import alpha; print('value', alpha.VALUE)\n");
  const auto compare = [&](int status, const char* candidate, const char* script) {
    write("run.sh", script);
    return expect_here(status, {"compare", "./old", candidate, "--figure", "value (\\d+)",
                                "--lower-is-better", "--", "sh", "run.sh"});
  };
  EXPECT_THAT(compare(3, "./copy", "old/bin/python job.py"), HasSubstr("and not the stack's"));
  const char* with_helper = "old/bin/python -c pass; python job.py";
  EXPECT_THAT(compare(0, "./copy", with_helper), HasSubstr("loaded the same code"));
  EXPECT_THAT(compare(0, "./old", with_helper), Not(HasSubstr("loaded the same code")));
}

TEST_F(Layers, AreRefusedForAProgram) {
  EXPECT_THAT(expect(3, {"run", test_repro("probe"), "--stack", "pkg.alpha=1.0"}),
              HasSubstr("pkg.alpha would change nothing"));
}

}  // namespace
}  // namespace perfrepro
