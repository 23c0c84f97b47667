#include <thread>

#include "tests/package/package_fixture.hpp"

namespace perfrepro {
namespace {

/// A team's own project, in a repository of its own.
class Team : public PackageTest {
 protected:
  void configure(const std::string& body, const Strings& options = {}) {
    write("own/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(own CXX)\nenable_testing()\n"
          "find_package(perfrepro REQUIRED)\n" +
              body);
    Strings arguments = {PERFREPRO_CMAKE,
                         "-S",
                         path("own"),
                         "-B",
                         path("build"),
                         "-DPERFREPRO_DEVICE=cpu",
                         "-DCMAKE_PREFIX_PATH=" + unpacked().string()};
    arguments.insert(arguments.end(), options.begin(), options.end());
    expect_of(true, arguments);
  }

  std::string ctest(bool succeeds, Strings options) {
    options.insert(options.begin(), {PERFREPRO_CTEST, "--test-dir", path("build")});
    return expect_of(succeeds, options);
  }

  std::string commit(const std::string& value) {
    write("own/value", value);
    const auto git = [&](Strings words) {
      words.insert(words.begin(),
                   {"git", "-C", path("own"), "-c", "user.name=test", "-c", "user.email="});
      return trim(expect_of(true, words));
    };
    git({"init", "--quiet"});
    git({"add", "."});
    git({"commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--message", "value " + value});
    return git({"rev-parse", "HEAD"});
  }

  Completed in_repository(Strings words) {
    words.at(0) = unpacked() / "bin" / "perfrepro";
    return run_command({words, command({"list"}).environment, path("own")});
  }

  /// It prints its figure, so nothing here depends on time.
  static constexpr const char* kShow =
      "perfrepro_add_repro(show COMMAND sh show.sh FIGURE \"value ([0-9]+)\" LOWER_IS_BETTER)\n";
};

TEST_F(Team, HistoryNamesTheCommitsAndPassesOnceTheSlowdownIsAccepted) {
  write("own/show.sh", "echo value $(cat value)\n");
  configure(kShow);
  Strings commits;
  std::string culprit;
  for (int night = 0; night < 6; ++night) {
    // Results tell their time to the second.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    if (night == 3) culprit = commit("112");
    commits.push_back(commit(night < 3 ? "100" : "112"));
    EXPECT_THAT(ctest(night < 5, {}),
                testing::ContainsRegex(night < 5 ? "history:current [.]+[*]+Skipped"
                                                 : "history:current [.]+[*]+Failed"));
  }
  EXPECT_EQ(in_repository({"", "history", "--json", path("result.json")}).status.code, 1);
  const Json change = result().at("changes").at(0);
  EXPECT_EQ(change.at("kind"), "step");
  EXPECT_EQ(change.at("ratio"), 1.12);
  EXPECT_EQ(change.at("last_good").at("commit"), commits[2]);
  EXPECT_EQ(change.at("first_bad").at("commit"), commits[3]);
  EXPECT_THAT(
      in_repository(split_words(change.at("command"))).output,
      HasSubstr("commit " + culprit.substr(0, 10) + " (value 112) is the first slow revision"));
  EXPECT_EQ(in_repository({"", "history", "--accept", "show"}).status.code, 2);
  EXPECT_EQ(
      in_repository({"", "history", "--accept", "show", "--reason", "it checks more"}).status.code,
      0);
  EXPECT_THAT(read_file(path("own/thresholds/history/accepted.json")), HasSubstr("it checks more"));
  ctest(true, {"-L", "history"});
}

TEST_F(Team, ASlowTestRunsOnlyOnRequestAndTestXmlHasTheMeasurements) {
  write("own/show.sh", "echo value $(cat value)\n");
  configure(std::string("include(CTest)\n") + kShow +
            "perfrepro_add_repro(long COMMAND false LABELS slow)\n");
  const std::string head = commit("100");
  write("own/value", "101");
  EXPECT_THAT(ctest(true, {"-T", "Test"}), HasSubstr("1 slow test(s) were left out"));
  const fs::path tag = path("build/Testing") / first_line(read_file(path("build/Testing/TAG")));
  EXPECT_THAT(read_file(tag / "Test.xml"),
              AllOf(HasSubstr("show/figure wall_ms"), HasSubstr(head.substr(0, 10) + " (dirty)")));
  ctest(false, {"-L", "slow"});
  ctest(false, {"-R", "long"});
}

TEST_F(Team, AReproLinksTheProjectsOwnLibraryAndHasAGateOnRequest) {
  write("own/lib/size.cpp",
        "#include <ATen/core/Tensor.h>\nlong size_of(const at::Tensor& x) { return x.numel() * "
        "FACTOR; }\n");
  // Torch's own package needs a CUDA compiler for some builds, so the outer build goes without it.
  write("own/lib/CMakeLists.txt",
        "add_library(mylib STATIC size.cpp)\nadd_library(own::lib ALIAS mylib)\n"
        "if(PERFREPRO_LIBTORCH)\n  find_package(Torch 1.2 "
        "REQUIRED)\nendif()\ntarget_link_libraries(mylib PUBLIC ${TORCH_LIBRARIES})\n"
        "target_compile_definitions(mylib PRIVATE FACTOR=${FACTOR})\n");
  write("own/repro.cpp",
        "#include <perfrepro/repro.hpp>\nlong size_of(const at::Tensor&);\n"
        "PERFREPRO_CASE(forward, test) {\n  const auto x = test.randn({8});\n"
        "  if (size_of(x) != 8) throw std::runtime_error(\"the library changed\");\n"
        "  test.measure([&] { return x + 1; });\n}\n");
  const std::string body =
      "perfrepro_add_repro(mine SOURCES repro.cpp LIBRARIES own::lib)\nadd_subdirectory(lib)\n";
  configure(body, {"-DFACTOR=1"});
  EXPECT_THAT(ctest(true, {"-R", "mine"}), Not(HasSubstr("known-good")));
  EXPECT_THAT(ctest(true, {"-N", "-C", "gate", "-L", "gate"}),
              HasSubstr("mine@current:vs:known-good"));
  configure(body, {"-DFACTOR=2"});
  EXPECT_THAT(ctest(false, {"-R", "mine", "--output-on-failure"}),
              HasSubstr("the library changed"));
}

}  // namespace
}  // namespace perfrepro
