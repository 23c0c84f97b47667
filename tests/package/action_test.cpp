#include "tests/package/package_fixture.hpp"

namespace perfrepro {
namespace {

/// A pull request as actions/checkout leaves it: its merge commit, with no history.
class PullRequest : public PackageTest {
 protected:
  PullRequest() {
    fs::create_directories(path("origin"));
    git("origin", {"init", "--quiet", "--initial-branch", "main"});
    write("origin/bench.py",
          "from size import MIB\ndef bench_fill(device):\n"
          "    return lambda: len(b'x' * (MIB << 20))\n");
    first_ = commit("size.py", "MIB = 1\n");
    git("origin", {"checkout", "--quiet", "-b", "change"});
    commit("size.py", "MIB = 200\n");
    git("origin", {"checkout", "--quiet", "main"});
    base_ = commit("notes.txt", "main has moved on\n");
    git("origin", {"checkout", "--quiet", "-b", "merge"});
    git("origin", {"merge", "--quiet", "--no-edit", "change"});
    git("", {"clone", "--quiet", "--depth=1", "file://" + path("origin").string(), "checkout"});
    set_variable("GITHUB_REF", "refs/pull/1/merge");
    set_variable("GITHUB_SHA", git("checkout", {"rev-parse", "HEAD"}));
    set_variable("EVENT_BASE", first_);
    set_variable("GITHUB_STEP_SUMMARY", path("summary.md"));
    set_variable("GITHUB_OUTPUT", path("outputs"));
    set_variable("RUNNER_TEMP", path("tmp"));
    set_variable("PATH", path("bin").string() + ":" + (unpacked() / "bin").string() + ":" +
                             environment_variable("PATH"));
  }

  std::string git(const std::string& folder, Strings arguments) {
    arguments.insert(arguments.begin(), {"git", "-C", path(folder), "-c", "user.name=test", "-c",
                                         "user.email=", "-c", "commit.gpgsign=false"});
    return trim(expect_of(true, arguments));
  }

  std::string commit(const std::string& file, const std::string& content) {
    write("origin/" + file, content);
    git("origin", {"add", "."});
    git("origin", {"commit", "--quiet", "--message", file});
    return git("origin", {"rev-parse", "--short", "HEAD"});
  }

  Completed run_action(StringMap inputs) {
    inputs.merge(command({"list"}).environment);
    return run_command({{source_folder() / "ci/action/compare.sh"}, inputs, path("checkout")});
  }

  /// The arguments that the action gives to perfrepro.
  Strings arguments_for(const StringMap& inputs) {
    fs::permissions(write("bin/perfrepro", "#!/bin/sh\nprintf '%s\\n' \"$@\"\n"),
                    fs::perms::owner_all);
    return split(trim(run_action(inputs).output), '\n');
  }

  [[nodiscard]] const std::string& base() const { return base_; }

 private:
  std::string first_;
  std::string base_;
};

TEST_F(PullRequest, FailsWithASummaryIfItIsWorse) {
  const Completed completed = run_action(
      {{"INPUT_WORKLOAD", "bench.py"}, {"INPUT_OPTIONS", "--metric memory --threads 1"}});
  if (includes(completed.log, "is a LibTorch alone")) PERFREPRO_SKIP_OUTSIDE_CI(completed.log);
  EXPECT_EQ(completed.status.code, 1) << completed.log;
  EXPECT_THAT(read_file(path("summary.md")), AllOf(HasSubstr("bench/fill"), HasSubstr("slower")));
  EXPECT_THAT(read_file(path("outputs")), HasSubstr("report.html"));
  EXPECT_EQ(git("checkout", {"status", "--porcelain"}), "");
}

TEST_F(PullRequest, IsComparedWithTheParentOfItsMergeAndKeepsInputsAsText) {
  const Strings words = arguments_for({{"INPUT_COMMAND", "python 'a b.py' \\\n $(id) ; * \"#\""}});
  ASSERT_EQ(words.size(), 12U) << join(words, " ");
  EXPECT_EQ(words[1], "git=" + base());
  EXPECT_THAT(Strings(words.begin() + 5, words.end()),
              ElementsAre("--", "python", "a b.py", "$(id)", ";", "*", "#"));
}

TEST_F(PullRequest, WorksInAWorkspaceOfAnotherOwner) {
  git("checkout", {"fetch", "--quiet", "--unshallow"});
  EXPECT_EQ(arguments_for({{"INPUT_COMMAND", "true"},
                           {"GITHUB_WORKSPACE", path("checkout")},
                           {"GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"},
                           {"INPUT_BASE", base()}})
                .at(0),
            "compare");
}

TEST_F(PullRequest, FetchesANamedBase) {
  EXPECT_EQ(arguments_for({{"INPUT_COMMAND", "true"}, {"INPUT_BASE", "main"}}).at(1),
            "git=" + base());
}

TEST_F(PullRequest, NamesWhatIsWrongWithItsInputs) {
  const std::map<std::string, StringMap> faults = {
      {"such as 'python train.py'", {}},
      {"not both", {{"INPUT_COMMAND", "true"}, {"INPUT_WORKLOAD", "bench.py"}}},
      {"not closed", {{"INPUT_COMMAND", "python 'a"}}},
      {"could not be fetched", {{"INPUT_COMMAND", "true"}, {"INPUT_BASE", "--absent"}}},
      {"use the event pull_request",
       {{"INPUT_COMMAND", "true"}, {"GITHUB_EVENT_NAME", "pull_request_target"}}},
      {"the very commit", {{"INPUT_COMMAND", "true"}, {"INPUT_BASE", "HEAD"}}},
      {"has no base", {{"INPUT_COMMAND", "true"}, {"GITHUB_REF", ""}, {"EVENT_BASE", "0000"}}}};
  for (const auto& [cause, inputs] : faults) {
    EXPECT_EQ(run_action(inputs).status.code, 2) << cause;
    EXPECT_THAT(read_file(path("summary.md")), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace perfrepro
