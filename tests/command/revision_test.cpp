#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// A repository whose package says VALUE = 1 at the tag `old`, 2 at HEAD and 3 in the work tree.
class Revisions : public PythonTest {
 protected:
  std::string git(Strings arguments) {
    arguments.insert(arguments.begin(),
                     {"git", "-c", "user.name=test", "-c", "user.email=test@example.com"});
    const Completed completed = run_command({arguments, {}, path("repo")});
    EXPECT_TRUE(completed.status.ok()) << completed.log;
    return trim(completed.output);
  }

  void make_repository(const std::string& package) {
    write("repo/.gitignore", "data/\n");
    git({"init", "--quiet"});
    for (const std::string value : {"1", "2", "3"}) {
      write("repo/" + package + "/__init__.py", "VALUE = " + value + "\n");
      if (value == "3") break;
      git({"add", "."});
      git({"commit", "--quiet", "--no-gpg-sign", "-m", value});
    }
    git({"tag", "old", "HEAD~1"});
    write("repo/data/factor", "10");
    write("repo/tools/show.py",
          "import ours\nprint('value', ours.VALUE * int(open('data/factor').read()))\n");
  }

  std::string run_script(int status, const std::string& stack,
                         const std::string& script = "tools/show.py") {
    Command run = command({"run", "--stack", stack, "--name", "show", "--figure", "value (\\d+)",
                           "--lower-is-better", "--processes", "1"});
    run.arguments.insert(run.arguments.end(), {"--", "python", script});
    run.folder = path("repo");
    const Completed completed = run_command(run);
    EXPECT_EQ(completed.status.code, status) << completed.log;
    fs::remove_all(path("cache/baselines"));
    return completed.log;
  }

  [[nodiscard]] double value() const { return case_named("show/figure").at("wall_ms"); }

  /// Every file with its date, those of .git too.
  [[nodiscard]] std::map<fs::path, fs::file_time_type> dated_files() const {
    std::map<fs::path, fs::file_time_type> files;
    for (const auto& entry : fs::recursive_directory_iterator(path("repo")))
      files[entry] = entry.last_write_time();
    return files;
  }
};

TEST_F(Revisions, ACommandGetsTheCommitsPackageAndLeavesTheRepositoryAlone) {
  make_repository("ours");
  const auto before = dated_files();
  run_script(0, "current");
  EXPECT_EQ(value(), 30);
  run_script(0, "git=HEAD");
  EXPECT_EQ(value(), 20);
  // As inside a hook.
  set_variable("GIT_DIR", path("repo/.git"));
  set_variable("GIT_INDEX_FILE", path("repo/.git/index"));
  EXPECT_THAT(run_script(0, "git=old"), HasSubstr("the commit lacks them: tools/show.py"));
  EXPECT_EQ(value(), 10);
  EXPECT_EQ(result().at("environment").at("git"), git({"rev-parse", "old"}));
  EXPECT_TRUE(dated_files() == before);
  EXPECT_THAT(run_script(3, "git=olde"), HasSubstr("has no commit 'olde'"));
}

TEST_F(Revisions, AreBuiltAndBisectedPastOneThatDoesNotBuild) {
  write("repo/.gitignore", "built/\n");
  write("repo/build it.sh", "mkdir -p built && cp value built/value\n");
  write("repo/show.sh", "echo value $(cat built/value)\n");
  git({"init", "--quiet"});
  Strings commits;
  for (int number = 0; number < 7; ++number) {
    write("repo/value", number < 5 ? "10" : "30");
    if (number == 3) fs::remove(path("repo/value"));
    git({"add", "."});
    git({"commit", "--quiet", "--no-gpg-sign", "--allow-empty", "-m",
         "change " + std::to_string(number)});
    commits.push_back(git({"rev-parse", "HEAD"}));
  }
  write("repo/built/value", "the user's own");
  const auto before = dated_files();
  Command search =
      command({"bisect", "git=HEAD~6", "git=HEAD", "--build", "sh 'build it.sh'", "--figure",
               "value (\\d+)", "--lower-is-better", "--", "sh", "show.sh"});
  search.folder = path("repo");
  const Completed completed = run_command(search);
  ASSERT_EQ(completed.status.code, 0) << completed.log;
  EXPECT_THAT(completed.log,
              AllOf(HasSubstr("the build `sh 'build it.sh'` failed"),
                    HasSubstr("(change 5) is the first slow revision"),
                    HasSubstr("git revert " + commits[5].substr(0, 10) + "\nchecked")));
  EXPECT_EQ(result().at("axis"), "git");
  EXPECT_EQ(result().at("last_good"), commits[4]);
  EXPECT_EQ(result().at("first_bad"), commits[5]);
  EXPECT_TRUE(dated_files() == before);
}

TEST_F(Revisions, NoOtherCopyOfThePackageWins) {
  make_repository("src/ours");
  write("site-packages/ours/__init__.py", "VALUE = 4\n");
  for (const char* other : {"repo/src", "site-packages"}) {
    run_script(0, "git=old,env.PYTHONPATH=" + path(other).string());
    EXPECT_EQ(value(), 10) << other;
  }
}

TEST_F(Revisions, CodeOfTheWorkTreeAloneIsRefused) {
  make_repository("ours");
  write("repo/newer.py", "");
  write("repo/uses_newer.py", "import newer\nprint('value 1')\n");
  EXPECT_THAT(run_script(3, "git=old", "uses_newer.py"), HasSubstr("newer is not in commit"));
  write("repo/by_path.py",
        "import importlib.util as u, sys\ns = u.spec_from_file_location('ours', " +
            json_text(path("repo/ours/__init__.py")) +
            ")\nsys.modules['ours'] = u.module_from_spec(s)\nprint('value 1')\n");
  EXPECT_THAT(run_script(3, "git=old", "by_path.py"), HasSubstr("but ours was loaded from"));
}

TEST_F(Revisions, TheWorkTreeWinsOverAnInstalledCopyBesideARevision) {
  make_repository("src/ours");
  write("site-packages/ours/__init__.py", "VALUE = 1\n");
  set_variable("PYTHONPATH", path("site-packages"));
  Command compare = command({"compare", "git=old", "current", "--figure", "value (\\d+)",
                             "--lower-is-better", "--", "python", "tools/show.py"});
  compare.folder = path("repo");
  EXPECT_EQ(run_command(compare).status.code, 1);
  EXPECT_EQ(result().at("cases").at(0).at("ratio"), 3);
}

TEST_F(Revisions, ALibraryBuiltFromOtherSourcesIsRefused) {
  write("repo/op.c", "old");
  make_repository("ours");
  write("repo/data/libop.so", "mapped as a library is");
  write(
      "repo/load.py",
      "import mmap, os\nm = mmap.mmap(os.open('data/libop.so', 0), 0, prot=1)\nprint('value 1')\n");
  run_script(0, "git=old", "load.py");
  write("repo/op.c", "new");
  EXPECT_THAT(run_script(3, "git=old", "load.py"), HasSubstr("has another op.c"));
}

TEST_F(Revisions, AFileInLfsHasTheCommitsContent) {
  const auto pointer = [](char digit) {
    return "version 1\noid sha256:" + std::string(64, digit) + "\nsize 2\n";
  };
  write("repo/.gitattributes", "model filter=lfs\n");
  write("repo/model", pointer('a'));
  make_repository("ours");
  write("repo/model", pointer('b'));
  git({"commit", "--quiet", "--no-gpg-sign", "-m", "retrain", "model"});
  write("repo/model", "20");
  write("repo/load.py", "print('value', open('model').read())\n");
  run_script(0, "git=HEAD", "load.py");
  EXPECT_EQ(value(), 20);
  EXPECT_THAT(run_script(3, "git=old", "load.py"), HasSubstr("git lfs fetch"));
  write("repo/.git/lfs/objects/aa/aa/" + std::string(64, 'a'), "10");
  run_script(0, "git=old", "load.py");
  EXPECT_EQ(value(), 10);
}

TEST_F(Revisions, ComeFromASparseBloblessCloneWhichStaysAsItIs) {
  write("repo/large/file", "not needed");
  make_repository("ours");
  git({"config", "uploadpack.allowFilter", "true"});
  fs::rename(path("repo"), path("origin"));
  fs::create_directory(path("repo"));
  git({"clone", "--quiet", "--filter=blob:none", "--sparse", "file://" + path("origin").string(),
       "."});
  git({"sparse-checkout", "set", "ours"});
  write("repo/show.py", "import os, ours\nprint('value', ours.VALUE + os.path.exists('large'))\n");
  const auto before = dated_files();
  set_variable("GIT_DEFAULT_HASH", "sha256");
  run_script(0, "git=old", "show.py");
  EXPECT_EQ(value(), 1);
  EXPECT_TRUE(dated_files() == before);
}

TEST_F(Revisions, APythonFileBelowThePackageImportsIt) {
  make_repository("ours");
  const fs::path file =
      write("repo/benchmarks/cases.py",
            "import ours\nglobals()['bench_v%d' % ours.VALUE] = lambda device: lambda: 0\n");
  EXPECT_THAT(expect(0, {"list", file}), HasSubstr("cases/v3"));
  EXPECT_THAT(expect(0, {"list", file, "--stack", "git=old"}), HasSubstr("cases/v1"));
}

}  // namespace
}  // namespace perfrepro
