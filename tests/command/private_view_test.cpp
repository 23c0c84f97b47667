#include <fmt/format.h>
#include <sys/stat.h>

#include <thread>

#include "support/clock.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// A project with a checkpoint, and a folder outside it that a link leads to.
class PrivateView : public PythonTest {
 protected:
  PrivateView() {
    write("user/project/out/best.pt", "best");
    write("user/outside/log.csv", "1,2\n");
    fs::create_directory_symlink("../outside", path("user/project/data"));
  }

  /// Every name, mode, date and content.
  [[nodiscard]] StringMap users_files() const {
    StringMap files;
    for (const auto& entry : fs::recursive_directory_iterator(path("user"))) {
      struct stat status {};
      lstat(entry.path().c_str(), &status);
      files[entry.path()] = fmt::format(
          "{:o} {}.{} {}", status.st_mode, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
          S_ISREG(status.st_mode) ? short_hash(read_file(entry)) : "");
    }
    return files;
  }

  /// The queue of commands that wait for the machine is there to stay.
  [[nodiscard]] bool has_temporary_files() const {
    const auto entries = folder_entries(path("tmp"));
    return std::any_of(entries.begin(), entries.end(),
                       [](const fs::path& entry) { return entry.extension() != ".queues"; });
  }

  [[nodiscard]] Command in_project(const Strings& arguments) const {
    Command started = command(arguments);
    started.folder = path("user/project");
    return started;
  }

  std::string expect_untouched(int status, const Strings& arguments) {
    const StringMap before = users_files();
    const Completed completed = run_command(in_project(arguments));
    EXPECT_EQ(completed.status.text(), ExitStatus{status}.text()) << completed.log;
    EXPECT_EQ(users_files(), before);
    EXPECT_THAT(processes_left(), IsEmpty());
    EXPECT_FALSE(has_temporary_files());
    return completed.log;
  }

  /// The number that a script prints after the word `figure`.
  double figure_of(const std::string& script, Strings options = {}) {
    write("user/project/job.sh", script);
    options.insert(options.begin(), {"run", "--figure", "figure +([0-9]+)", "--lower-is-better"});
    options.insert(options.end(), {"--", "sh", "-e", "job.sh"});
    expect_untouched(0, options);
    return case_named("job/figure").at("wall_ms");
  }

  void git(const Strings& arguments) {
    Command git{{"git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c",
                 "commit.gpgsign=false"},
                {},
                path("user/project")};
    git.arguments.insert(git.arguments.end(), arguments.begin(), arguments.end());
    ASSERT_TRUE(run_command(git).status.ok());
  }

  static bool soon(const std::function<bool()>& holds) {
    for (const Stopwatch waited; !holds() && waited.seconds() < 60;)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return holds();
  }
};

TEST_F(PrivateView, ShowsAProcessItsOwnWritesAndKeepsNone) {
  EXPECT_EQ(figure_of("echo worse > out/best.pt; echo 3,4 >> data/log.csv; chmod 400 out/best.pt\n"
                      "mkdir new; mv out new/; ln -s new/out out; cp data/log.csv " +
                      path("user/outside/copy").string() +
                      "\n"
                      "(env -i /bin/rm data/log.csv); test ! -e ../outside/log.csv\n"
                      "echo figure $(cat out/best.pt data/copy | wc -c)\n"),
            14);
}

TEST_F(PrivateView, IsTheSameAsRealFilesUnderRandomOperations) {
  const fs::path launcher = fs::path(PERFREPRO_PROGRAM).parent_path() / "../lib/perfrepro-view";
  const std::string python = find_program("python3").value();
  for (int seed = 1; seed <= 12; ++seed) {
    const auto act = [&](const char* folder, const char* how, Strings before) {
      fs::create_directories(path(folder));
      before.insert(before.end(), {python, "-S", python_file("random_file_operations.py"),
                                   std::to_string(seed), how});
      const Completed completed = run_command({before, {}, path(folder)});
      EXPECT_TRUE(completed.status.ok()) << completed.log;
      return completed.output;
    };
    for (const char* folder : {"plain/tree", "user/tree"}) {
      remove_tree(path(folder).parent_path());
      act(folder, "make", {});
    }
    const StringMap before = users_files();
    Strings view = {launcher, path("tmp"), "--", "/usr/bin/env", "env"};
    if (seed % 2 == 0) view.emplace_back("LD_PRELOAD=");  // as for a static program
    EXPECT_EQ(act("user/tree", "change", view), act("plain/tree", "change", {})) << seed;
    EXPECT_EQ(users_files(), before) << seed;
  }
}

TEST_F(PrivateView, LetsEachRunOfAScriptThatResumesDoTheSameWork) {
  write("user/project/job.sh",
        "if test -e done; then echo figure 1; else touch done; echo figure ${EPOCH:-10}; fi\n");
  expect_untouched(1, {"compare", "current", "current,env.EPOCH=100", "--figure", "figure ([0-9]+)",
                       "--lower-is-better", "--", "sh", "job.sh"});
  EXPECT_EQ(case_named("job/figure").at("ratio"), 10);
}

TEST_F(PrivateView, HoldsForEachProcessOfAPythonFile) {
  write("user/project/saves.py",
        "import os, torch\n"
        "def bench_save(device):\n"
        "    os.remove('out/best.pt')\n"
        "    return lambda: torch.save(torch.ones(2), 'data/last.pt')\n");
  expect_untouched(0, {"run", "saves.py", "--metric", "memory"});
  EXPECT_GE(case_named("saves/save").at("processes"), 3);
}

TEST_F(PrivateView, KeepsACommitsBuildOutOfTheWorkTree) {
  write("user/project/.gitignore", "build\n");
  write("user/project/job.sh",
        "if test source -nt build/made; then cp source build/made; fi; cat build/made\n");
  git({"init", "--quiet"});
  for (const char* source : {"figure 10", "figure 40"}) {
    write("user/project/source", source);
    git({"add", "."});
    git({"commit", "--quiet", "-m", source});
  }
  // The second time, the checkout is there already, and older than the build.
  for (int time = 0; time < 2; ++time) {
    write("user/project/build/made", "figure 40");
    expect_untouched(1, {"compare", "git=HEAD~", "current", "--figure", "figure ([0-9]+)",
                         "--lower-is-better", "--", "bash", "job.sh"});
    EXPECT_EQ(case_named("job/figure").at("ratio"), 4);
  }
}

TEST_F(PrivateView, LeavesNothingWhenKilledInTheMiddleOfASave) {
  const std::string memory = "/dev/shm/" + path("").parent_path().filename().string();
  write("user/project/job.sh", "exec 3> out/best.pt; printf half >&3; echo big > " + memory +
                                   "\nsetsid env -i TMPDIR=$TMPDIR sleep 600 &\n"
                                   "touch $UV_CACHE_DIR/saving; sleep 600\n");
  fs::create_directory(path("uv"));
  set_variable("UV_CACHE_DIR", path("uv"));
  const StringMap before = users_files();
  Command started = in_project({"run", "--", "sh", "job.sh"});
  started.arguments.insert(started.arguments.begin(), {"sh", "-c", "echo $$; exec \"$@\"", "sh"});
  Child child(started);
  const int pid = std::stoi(child.next_line(60).value().text);
  ASSERT_TRUE(soon([&] { return fs::exists(path("uv/saving")); })) << "a cache is really written";
  kill(pid, SIGKILL);
  EXPECT_TRUE(soon([&] { return processes_left().empty() && !has_temporary_files(); }));
  EXPECT_EQ(users_files(), before);
  EXPECT_FALSE(fs::exists(memory));
}

TEST_F(PrivateView, TakesTrackersOffline) {
  EXPECT_EQ(figure_of("test $WANDB_MODE = offline; echo figure 5\n"), 5);
}

TEST_F(PrivateView, ComesWithAnEmptyFolderInArgumentsAndVariables) {
  EXPECT_EQ(figure_of("mkdir ${OUT%/*}/once; echo figure 5\n",
                      {"--stack", "current,env.OUT={scratch}/a"}),
            5);
}

TEST_F(PrivateView, CanBeTurnedOff) {
  const Completed completed = run_command(
      in_project({"run", "--keep-writes", "--", "sh", "-c", "echo worse > out/best.pt"}));
  EXPECT_TRUE(completed.status.ok()) << completed.log;
  EXPECT_EQ(read_file(path("user/project/out/best.pt")), "worse\n");
}

TEST_F(PrivateView, StartsNothingWhereItCannotBeHad) {
  // A process can have only one tracer, as under a debugger.
  Command started = in_project({"run", "--", "touch", path("tmp/started")});
  const fs::path launcher = fs::path(PERFREPRO_PROGRAM).parent_path() / "../lib/perfrepro-view";
  started.arguments.insert(started.arguments.begin(),
                           {launcher, path("tmp"), "/", "--", PERFREPRO_PROGRAM});
  const Completed completed = run_command(started);
  EXPECT_EQ(completed.status.code, 3);
  EXPECT_THAT(completed.log, AllOf(HasSubstr("ptrace is denied"), HasSubstr("--keep-writes")));
  EXPECT_FALSE(fs::exists(path("tmp/started")));
}

TEST_F(PrivateView, IsNotNeededToBuildOrToList) {
  write("user/project/CMakeLists.txt",
        "perfrepro_add_repro(fails COMMAND sh -c \"touch ran; false\")\n");
  for (const char* verb : {"build", "list"}) expect_untouched(0, {verb, ".", "--keep-writes"});
}

TEST_F(CommandTest, RefusesToWriteOverAnInput) {
  for (const char* name : {"a.json", "b.json", "config.json", "thresholds/portable.json"})
    write(name, "{}");
  fs::create_symlink("b.json", path("link.json"));
  for (const Strings& arguments :
       std::vector<Strings>{{"compare", "a.json", "b.json", "--json", "link.json"},
                            {"run", "a.json/case", "--json", "./a.json"},
                            {"run", "--json", "config.json", "--", "true", "--config=config.json"},
                            {"run", "--thresholds", "thresholds", "--json",
                             "thresholds/portable.json", "--", "true"},
                            {"list", "--matrix", "a.json", "--json", "a.json"}}) {
    Command started{arguments, {}, path("")};
    started.arguments.insert(started.arguments.begin(), PERFREPRO_PROGRAM);
    const Completed completed = run_command(started);
    EXPECT_EQ(completed.status.code, 2) << shell_line(arguments);
    EXPECT_THAT(completed.log, HasSubstr("would be overwritten"));
  }
}

}  // namespace
}  // namespace perfrepro
