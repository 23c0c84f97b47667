#include <random>

#include "tests/package/fake_cdash.hpp"
#include "tests/package/package_fixture.hpp"

namespace perfrepro {
namespace {

/// Plants secrets that have neither a telling name nor a telling form, and searches for them.
class Secrets : public PackageTest {
 protected:
  Secrets() {
    write("project/leaks.sh", "echo \"logged in with " + printed_ +
                                  "\"; echo \"$@\" \"$COLOUR\" >&2\n"
                                  "test -n \"$WORKS\" && echo \"figure ${#COLOUR}\"\n");
    write("project/raises.py", "import os\ndef bench_step(device):\n    raise ValueError('" +
                                   printed_ + "' + ' ' + os.environ['COLOUR'])\n");
    write("project/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(own CXX)\nenable_testing()\n"
          "find_package(perfrepro REQUIRED)\n"
          "perfrepro_add_repro(leaks COMMAND sh leaks.sh -u me:" +
              argument_ + " -p" + argument_ +
              ")\n"
              "perfrepro_add_repro(raises SOURCES raises.py)\n");
  }

  static std::string word(unsigned seed) {
    std::mt19937 random(seed);
    std::string letters(9, ' ');
    for (char& letter : letters) letter = static_cast<char>('a' + random() % 26);
    return letters;
  }

  [[nodiscard]] std::string stack() const { return "current,env.COLOUR=" + in_stack_; }

  /// The files below the test's folder that hold a secret, in their name or in their content.
  [[nodiscard]] Strings files_with(const std::string& secret) const {
    Strings found;
    for (const auto& entry : fs::recursive_directory_iterator(path(""))) {
      const std::string name = entry.path().lexically_relative(path(""));
      if (includes(name + (entry.is_regular_file() ? read_file(entry) : ""), secret) &&
          !starts_with(name, "project/"))
        found.push_back(name);
    }
    return found;
  }

  /// Only local results may quote the program, and only the project's own declarations name its
  /// arguments.
  void expect_nothing_shared() {
    for (const auto& secret : {printed_, argument_}) {
      const Strings files = files_with(secret);
      EXPECT_THAT(files, Not(IsEmpty()));
      for (const auto& file : files) {
        if (includes(file, "perfrepro/declarations/")) continue;
        EXPECT_THAT(file, EndsWith(".json"));
        EXPECT_EQ(fs::status(path(file)).permissions(),
                  fs::perms::owner_read | fs::perms::owner_write)
            << file;
      }
    }
  }

  std::string in_project(int status, const Strings& arguments) {
    Command started = command(arguments);
    started.folder = path("project");
    const Completed completed = run_command(started);
    EXPECT_EQ(completed.status.code, status) << completed.log;
    return completed.log;
  }

  const std::string in_stack_ = word(1);  // NOLINT(*-non-private-member-variables-in-classes)
  const std::string argument_ = word(2);  // NOLINT(*-non-private-member-variables-in-classes)
  const std::string printed_ = word(3);   // NOLINT(*-non-private-member-variables-in-classes)
};

TEST_F(Secrets, ReachTheProgramAndTheTerminalButNoSharedFile) {
  const auto on_script = [&](int status, Strings arguments) {
    arguments.insert(arguments.end(),
                     {"--figure", "figure ([0-9]+)", "--lower-is-better", "--", "sh", "leaks.sh",
                      "--lr", "0.1", "-p", argument_, "--db=" + argument_});
    return in_project(status, arguments);
  };
  EXPECT_THAT(on_script(3, {"run", "--stack", stack()}),
              AllOf(HasSubstr(printed_), HasSubstr("--db=" + argument_ + " " + in_stack_)));
  EXPECT_THAT(in_project(3, {"run", "raises.py", "--stack", stack()}),
              HasSubstr("ValueError: " + printed_ + " " + in_stack_));
  set_variable("WORKS", "1");
  const std::string shorter = "current,env.COLOUR=" + in_stack_.substr(0, 3);
  EXPECT_THAT(on_script(1, {"compare", shorter, stack()}), HasSubstr(stack()));
  EXPECT_EQ(case_named("leaks/figure").at("ratio"), 3);

  on_script(0, {"record", "--stack", shorter});
  on_script(0, {"record", "--stack", stack(), "--exception", "--reason", "it is longer"});
  on_script(0, {"run", "--stack", stack()});
  EXPECT_THAT(outcome("leaks/figure"), StartsWith("known"));
  on_script(1, {"run", "--stack", "current,env.COLOUR=" + word(4)});

  set_variable("WORKS", "");
  on_script(3, {"run", "--stack", stack()});
  for (const char* report : {"report.md", "report.html"}) expect(0, {"report", "-o", path(report)});
  EXPECT_THAT(files_with(in_stack_), IsEmpty());
  expect_nothing_shared();
  EXPECT_THAT(read_file(path("report.md")),
              AllOf(HasSubstr("raises.py raised ValueError: ..."),
                    HasSubstr("-- sh leaks.sh --lr 0.1 -p ... --db=...")));

  expect(0, {"report", "-o", path("report.html"), "--share", "output,arguments"});
  EXPECT_THAT(read_file(path("report.html")),
              AllOf(HasSubstr(printed_), HasSubstr("-p " + argument_), Not(HasSubstr(in_stack_))));
}

TEST_F(Secrets, StayOutOfWhatCTestWrites) {
  expect_of(true, {PERFREPRO_CMAKE, "-S", path("project"), "-B", path("build"),
                   "-DCMAKE_PREFIX_PATH=" + unpacked().string(), "-DPERFREPRO_STACKS=" + stack()});
  EXPECT_THAT(
      expect_of(false, {PERFREPRO_CTEST, "--test-dir", path("build"), "--output-junit",
                        path("junit.xml")}),
      AllOf(HasSubstr("leaks@current,env.COLOUR=..."), HasSubstr("logged in with " + printed_)));
  EXPECT_THAT(read_file(path("junit.xml")), HasSubstr("the command failed with exit"));
  EXPECT_THAT(files_with(in_stack_), ElementsAre("build/CMakeCache.txt")) << "where -D put it";
  expect_nothing_shared();
}

TEST_F(Secrets, StayOutOfADashboard) {
  FakeCDash server;
  server.start();
  for (const auto& [name, value] : StringMap{{"PERFREPRO_SOURCE", path("project")},
                                             {"PERFREPRO_BUILD", path("build")},
                                             {"PERFREPRO_STACK", stack()},
                                             {"CDASH_URL", server.url()},
                                             {"no_proxy", "127.0.0.1"}})
    set_variable(name, value);
  expect_of(false, {PERFREPRO_CTEST, "-S", unpacked() / "share/perfrepro/ci/dashboard.cmake",
                    "--no-compress-output"});
  std::string sent;
  for (const auto& upload : server.build()) sent += upload.head + upload.body;
  EXPECT_THAT(sent, AllOf(HasSubstr("raises.py raised ValueError"), Not(HasSubstr(in_stack_)),
                          Not(HasSubstr(argument_)), Not(HasSubstr(printed_))));
  EXPECT_THAT(files_with(in_stack_), IsEmpty());
  expect_nothing_shared();
}

}  // namespace
}  // namespace perfrepro
