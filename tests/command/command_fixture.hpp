#pragma once

#include <csignal>
#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "support/process.hpp"
#include "tests/command/result_schema.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {

inline std::string test_repro(const std::string& name) {
  return source_folder() / "tests" / "repros" / name;
}

inline std::string python_file(const std::string& name) {
  return source_folder() / "tests" / "workloads" / name;
}

/// Runs the real command, with a cache, thresholds and locks of the test's own.
class CommandTest : public InScratchFolder {
 protected:
  CommandTest() {
    for (const char* folder : {"cache", "thresholds", "tmp"}) fs::create_directories(path(folder));
    // Or the command would print as for a dashboard whenever these tests run in one.
    set_variable("DASHBOARD_TEST_FROM_CTEST", "");
    // Compiling torch's modules anew would take each test longer than all else.
    set_variable("PYTHONDONTWRITEBYTECODE", "");
    fs::create_directories(users_cache() / "bytecode");
    fs::create_symlink(users_cache() / "bytecode", path("cache/bytecode"));
    // `current` may be a stack that perfrepro installed, which must not be downloaded for each
    // test.
    if (fs::exists(users_cache() / "stacks"))
      fs::create_symlink(users_cache() / "stacks", path("cache/stacks"));
  }

  [[nodiscard]] Command command(Strings arguments) const {
    if (contains(Strings{"run", "record", "compare", "bisect", "explain", "reduce"},
                 arguments.at(0))) {
      arguments.insert(
          std::find(arguments.begin(), arguments.end(), "--"),
          {"--thresholds", path("thresholds"), "--json", path("result.json"), "--threads", "1"});
      if (is_verbose_) arguments.insert(arguments.begin() + 1, "--verbose");
    }
    arguments.insert(arguments.begin(), PERFREPRO_PROGRAM);
    Command made{arguments, variables_};
    made.environment["TMPDIR"] = path("tmp");
    return made;
  }

  /// Runs the command, expects an exit status, and returns all that it printed.
  std::string expect(int status, const Strings& arguments) {
    const Completed completed = run_command(command(arguments));
    EXPECT_EQ(completed.status.text(), ExitStatus{status}.text()) << shell_line(arguments) << '\n'
                                                                  << completed.log;
    check_new_results();
    return completed.log;
  }

  /// Runs the command in the test's own folder, where the script may write.
  std::string expect_here(int status, const Strings& arguments) {
    Command started = command(arguments);
    started.folder = path("");
    const Completed completed = run_command(started);
    EXPECT_EQ(completed.status.text(), ExitStatus{status}.text()) << completed.log;
    EXPECT_THAT(processes_left(), IsEmpty());
    check_new_results();
    return completed.log;
  }

  void set_variable(const std::string& name, const std::string& value) { variables_[name] = value; }

  /// Tests read all that a command can say, unless they are about what it prints by default.
  void leave_out_verbose() { is_verbose_ = false; }

  [[nodiscard]] Json result() const { return JsonNode::load(path("result.json")).raw(); }

  [[nodiscard]] Json case_named(const std::string& name) const {
    const Json saved = result();
    for (const auto& entry : saved.at("cases")) {
      if (entry.at("name") == name) return entry;
    }
    throw std::out_of_range("the result has no case " + name);
  }

  /// "verdict: reason".
  [[nodiscard]] std::string outcome(const std::string& name) const {
    return case_named(name).value("verdict", "") + ": " + case_named(name).value("reason", "");
  }

  /// Sends SIGINT to the command once it has printed `cue`, and returns its exit status.
  [[nodiscard]] int interrupt_after(const std::string& cue, const Strings& arguments) {
    Command started = command(arguments);
    started.arguments.insert(started.arguments.begin(), {"sh", "-c", "echo $$; exec \"$@\"", "sh"});
    Child child(started);
    const int pid = std::stoi(child.next_line(60).value().text);
    while (const auto line = child.next_line(600)) {
      if (includes(line->text, cue)) kill(pid, SIGINT);
    }
    EXPECT_THAT(processes_left(), IsEmpty());
    check_new_results();
    return child.ended().value().code;
  }

  /// Those that a command of this test started, told by the environment that they inherited.
  [[nodiscard]] Strings processes_left() const {
    Strings left;
    for (const auto& process : folder_entries("/proc")) {
      const auto variables = try_read_file(process / "environ").value_or("");
      if (includes(variables, "TMPDIR=" + path("tmp").string())) left.push_back(process);
    }
    return left;
  }

 private:
  /// Holds each result in the test's folder to the schema, wherever a command has written it.
  void check_new_results() {
    for (const auto& entry : fs::recursive_directory_iterator(
             path(""), fs::directory_options::skip_permission_denied)) {
      if (entry.path().extension() != ".json" || !entry.is_regular_file()) continue;
      const std::string text = try_read_file(entry.path()).value_or("");
      if (!checked_.insert(text).second) continue;
      const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
      if (!json.is_object() || json.value("perfrepro", "") != PERFREPRO_VERSION) continue;
      EXPECT_THAT(schema_violations(json), IsEmpty()) << entry.path();
    }
  }

  std::set<std::string> checked_;
  StringMap variables_;
  bool is_verbose_ = true;
};

/// For tests of Python files, which need PyTorch: `current` may be a LibTorch alone.
class PythonTest : public CommandTest {
 protected:
  void SetUp() override {
    const std::string printed = run_command(command({"build", python_file("training.py")})).log;
    if (includes(printed, "is a LibTorch alone")) PERFREPRO_SKIP_OUTSIDE_CI(printed);
  }
};

}  // namespace perfrepro
