#include "tests/package/fake_cdash.hpp"
#include "tests/package/package_fixture.hpp"

namespace perfrepro {
namespace {

constexpr const char* kToken = "secret-token-1234";

/// Real `ctest -S` runs of tests/consumer, with the unpacked archive's script and command.
class Dashboard : public PackageTest {
 protected:
  Dashboard() {
    set_variable("PERFREPRO_SOURCE", source_folder() / "tests" / "consumer");
    set_variable("PERFREPRO_BUILD", build());
    set_variable("PERFREPRO_SITE", "a-site");
    set_test_options("");
    set_variable("CDASH_URL", server_.url());
    set_variable("CDASH_TOKEN", kToken);
    set_variable("no_proxy", "127.0.0.1");
  }

  static fs::path build() { return package_folder() / "dashboard"; }
  FakeCDash& server() { return server_; }

  void set_test_options(const std::string& options) {
    set_variable("PERFREPRO_CMAKE_OPTIONS",
                 shell_line({"-DPERFREPRO_THRESHOLDS=" + path("thresholds").string(),
                             "-DPERFREPRO_TEST_OPTIONS=" + options}));
  }

  /// For tests of sending alone. The project has no repro, so its dashboard fails but is sent.
  void use_empty_project(const std::string& more = {}) {
    write("empty/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(empty NONE)\nenable_testing()\n"
          "add_test(NAME nothing COMMAND true)\n" +
              more);
    set_variable("PERFREPRO_SOURCE", path("empty"));
    set_variable("PERFREPRO_BUILD", path("empty-build"));
  }

  /// The value of the first measurement of this name. A test's details are its Completion Status.
  std::string measurement(const std::string& name) {
    const std::string xml = received("Test.xml");
    const auto named = xml.find("name=\"" + name + "\">");
    if (named == std::string::npos) return "(absent)";
    const auto start = xml.find("<Value>", named) + 7;
    return xml.substr(start, xml.find("</Value>", start) - start);
  }

  static JsonNode saved_result() {
    return JsonNode::load(folder_entries(build() / "results").at(0));
  }

  std::string run_script(bool succeeds, const char* script) {
    fs::remove_all(path("cache/baselines"));  // or it would be held to the time of the run before
    std::string log = expect_of(
        succeeds, {PERFREPRO_CTEST, "-S", unpacked() / "share" / "perfrepro" / "ci" / script, "-VV",
                   "--debug", "--no-compress-output"});
    EXPECT_THAT(log, Not(HasSubstr(kToken)));
    return log;
  }

  Strings parts_received() {
    Strings parts;
    for (const auto& upload : server_.build()) parts.push_back(upload.part);
    return parts;
  }

  std::string received(const std::string& part) {
    for (const auto& upload : server_.build()) {
      if (upload.part == part) return upload.body;
    }
    return "";
  }

  void expect_one_whole_build() {
    EXPECT_THAT(parts_received(),
                ElementsAre("Configure.xml", "Build.xml", "Test.xml", "Notes.xml", "Done.xml"));
    EXPECT_THAT(received("Test.xml"), HasSubstr("own/add wall_ms"));
    EXPECT_THAT(folder_entries(path("cache/outbox")), ElementsAre(path("cache/outbox/lock")));
  }

  /// CDash's schemas are not ours to ship: CDASH_SCHEMAS names a folder of them.
  void expect_valid_xml() {
    const fs::path schemas = environment_variable("CDASH_SCHEMAS");
    for (const auto& upload : server_.build()) {
      Strings lint = {"xmllint", "--noout", write(upload.part, upload.body)};
      if (!schemas.empty())
        lint.insert(lint.end(),
                    {"--schema", schemas / fs::path(upload.part).replace_extension(".xsd")});
      expect_of(true, lint);
    }
  }

 private:
  FakeCDash server_;
};

TEST_F(Dashboard, SubmitsWhatWasMeasuredAsOneBuild) {
  server().start();
  run_script(true, "dashboard.cmake");
  expect_one_whole_build();
  expect_valid_xml();
  EXPECT_THAT(
      server().build().at(0).head,
      AllOf(HasSubstr("/submit.php?project=perfrepro&"), HasSubstr("&build=current&site=a-site&"),
            HasSubstr(std::string("Authorization: Bearer ") + kToken)));
  const std::string xml = received("Test.xml");
  const double saved = saved_result().at("cases").items().at(0).at("wall_ms").number();
  EXPECT_NEAR(std::stod(measurement("own/add wall_ms")), saved, saved * 1e-5);
  const std::string summary = saved_result().at("summary").text();
  EXPECT_EQ(measurement("Completion Status"), summary);
  EXPECT_GT(std::stod(measurement("worst_ratio")), 0);
  EXPECT_THAT(xml, AllOf(HasSubstr("<Value>" + summary + "\n\n"), Not(HasSubstr("\n\n\n"))));
  EXPECT_THAT(xml, AllOf(HasSubstr("own/add verdict"), HasSubstr("phase_&lt;script&gt; &amp; |_ms"),
                         Not(HasSubstr(kToken))));
  EXPECT_THAT(received("Notes.xml"),
              AllOf(HasSubstr("Name=\"environment.md\""), HasSubstr("| torch |")));
  EXPECT_THAT(received("Done.xml"), HasSubstr("<buildId>7</buildId>"));
  EXPECT_THAT(read_file(build() / "junit.xml"), HasSubstr("own@current"));
}

TEST_F(Dashboard, SendsNothingWithoutAnAddress) {
  server().start();
  set_variable("CDASH_URL", "");
  EXPECT_THAT(run_script(true, "dashboard.cmake"), HasSubstr("nothing was sent anywhere"));
  EXPECT_THAT(parts_received(), IsEmpty());
}

TEST_F(Dashboard, FailsWithATestAndStillSubmitsIt) {
  server().start();
  write(
      "thresholds/portable.json",
      R"({"format": 1, "thresholds": [{"case": "own/add", "relative_to": "own/negate", "limit": 1e-9}]})");
  EXPECT_THAT(run_script(false, "dashboard.cmake"), HasSubstr("a test failed"));
  expect_one_whole_build();
  EXPECT_THAT(received("Test.xml"),
              AllOf(HasSubstr("Status=\"failed\""), HasSubstr("<Value>regressed</Value>"),
                    HasSubstr("own/add limit_wall_ratio_to_own/negate")));
  EXPECT_THAT(measurement("Completion Status"), StartsWith("own/add regressed: "));
  EXPECT_EQ(measurement("worst_case"), "own/add");
  const double expected = std::stod(measurement("own/add wall_ratio_to_own/negate")) / 1e-9;
  EXPECT_NEAR(std::stod(measurement("worst_ratio")), expected, expected * 1e-4);
}

TEST_F(Dashboard, SaysWhyATestMeasuredNothing) {
  server().start();
  set_test_options("--nonesuch");
  run_script(false, "dashboard.cmake");
  EXPECT_THAT(measurement("Completion Status"), HasSubstr("--nonesuch"));
  EXPECT_EQ(measurement("worst_ratio"), "(absent)");
  expect_valid_xml();

  set_test_options("");
  set_variable("CUDA_VISIBLE_DEVICES", "-1");
  set_variable("PERFREPRO_STACK", "torch=2.3.0,cuda=12.1");
  run_script(true, "dashboard.cmake");
  EXPECT_THAT(received("Test.xml"), HasSubstr("Status=\"notrun\""));
  EXPECT_THAT(measurement("Completion Status"), StartsWith("nothing was measured: "));
  expect_valid_xml();
}

TEST_F(Dashboard, ShowsWhyConfiguringOrBuildingFailed) {
  set_variable("CDASH_URL", "");
  const Strings quietly = {PERFREPRO_CTEST, "-S",
                           unpacked() / "share/perfrepro/ci/dashboard.cmake"};
  use_empty_project("find_package(Nonesuch REQUIRED)");
  EXPECT_THAT(expect_of(false, quietly), HasSubstr("NonesuchConfig.cmake"));
  use_empty_project("add_custom_target(broken ALL COMMAND cat no-such-input)");
  EXPECT_THAT(expect_of(false, quietly), HasSubstr("cat: no-such-input"));
}

TEST_F(Dashboard, KeepsEveryRunOfOneStack) {
  server().start();
  use_empty_project();
  // CTest gives all of a day's nightly builds one stamp, as it does those of one minute.
  set_variable("PERFREPRO_MODEL", "Nightly");
  for (const char* folder : {"one", "one", "two"}) {
    set_variable("PERFREPRO_BUILD", path(folder));
    run_script(false, "dashboard.cmake");
  }
  const auto of_one_history =
      testing::MatchesRegex("perfrepro current a-site [0-9]{8}-[0-9.]+-Nightly");
  EXPECT_THAT(server().builds(), ElementsAre(of_one_history, of_one_history, of_one_history));
  const std::string stamp =
      split(server().build().at(0).head.substr(server().build().at(0).head.find("&stamp=") + 7),
            '&')
          .at(0);
  for (const char* part : {"Configure.xml", "Build.xml", "Test.xml", "Notes.xml"})
    EXPECT_THAT(received(part), HasSubstr("BuildStamp=\"" + stamp + "\"")) << part;
}

TEST_F(Dashboard, TakesAnAddressAsABrowserShowsIt) {
  server().start();
  use_empty_project();
  for (const auto& [page, project] :
       StringMap{{"/index.php?project=P#!#Experimental", "P"},
                 {"/index.php?date=2026-01-01&project=My%20Project&filtercount=1", "My%20Project"},
                 {"/queryTests.php?project=Q\n", "Q"},
                 {"/submit.php?project=R", "R"},
                 {"/#!", "perfrepro"}}) {
    set_variable("CDASH_URL", server().url() + page);
    EXPECT_THAT(run_script(false, "dashboard.cmake"), HasSubstr("CDash accepted"));
    EXPECT_THAT(server().build().at(0).head,
                StartsWith("PUT /submit.php?project=" + project + "&FileName="));
  }
}

TEST_F(Dashboard, NamesTheCauseOfARefusal) {
  server().start();
  use_empty_project();
  server().refuse_with({403, R"({"status": 1, "description": "Invalid Token"})"});
  EXPECT_THAT(run_script(false, "dashboard.cmake"), HasSubstr("the server refused CDASH_TOKEN"));
  set_variable("CDASH_TOKEN", "");
  EXPECT_THAT(run_script(false, "resubmit.cmake"), HasSubstr("CDASH_TOKEN is not set"));
  server().refuse_with({404, R"({"status": 1, "description": "There is no such project"})"});
  EXPECT_THAT(run_script(false, "resubmit.cmake"), HasSubstr("no such project"));
  server().refuse_with(
      {200, "<cdash><status>ERROR</status><message>Not a valid project.</message></cdash>"});
  EXPECT_THAT(run_script(false, "resubmit.cmake"),
              HasSubstr("the server answered: Not a valid project."));
}

TEST_F(Dashboard, SendsAWaitingBuildToItsOwnProjectAndATokenToItsOwnServer) {
  use_empty_project();
  FakeCDash other;
  for (const std::string& address :
       {server().url() + "/index.php?project=A", other.url() + "/index.php?project=B"}) {
    set_variable("CDASH_URL", address);
    run_script(false, "dashboard.cmake");
  }
  server().start();
  other.start();
  set_variable("CDASH_URL", server().url() + "/index.php?project=C");
  run_script(true, "resubmit.cmake");
  EXPECT_THAT(server().builds(), ElementsAre(StartsWith("A ")));
  EXPECT_THAT(server().build().at(0).head, HasSubstr(kToken));
  EXPECT_THAT(other.builds(), ElementsAre(StartsWith("B ")));
  EXPECT_THAT(other.build().at(0).head, Not(HasSubstr(kToken)));
}

TEST_F(Dashboard, CorrectsAWaitingBuildsAddressWhenAsked) {
  use_empty_project();
  set_variable("CDASH_URL", server().url() + "/index.php?project=Typo");
  run_script(false, "dashboard.cmake");
  server().start();
  set_variable("PERFREPRO_WRONG_CDASH_URL", server().url() + "/index.php?project=Typo");
  set_variable("CDASH_URL", server().url() + "/index.php?project=Right");
  run_script(true, "resubmit.cmake");
  EXPECT_THAT(server().builds(), ElementsAre(StartsWith("Right ")));
}

TEST_F(Dashboard, IsResubmittedByTheJobThatMergesASlurmArray) {
  use_empty_project();
  run_script(false, "dashboard.cmake");
  server().start();
  const fs::path scripts = unpacked() / "share/perfrepro/ci";
  write("array/jobs.tsv", "current\t\n");
  expect_of(false, {scripts / "slurm/merge.sh", path("array"), scripts});
  EXPECT_THAT(parts_received(), Contains("Done.xml"));
}

TEST_F(Dashboard, KeepsSecretsOutOfTheBuildsNameAndTheOutbox) {
  use_empty_project();
  set_variable("PERFREPRO_BUILD", "");
  set_variable("PERFREPRO_STACK",
               "current,env.HF_TOKEN=madeup\\,madeup,env.TOKENIZERS_PARALLELISM=0");
  set_variable("CDASH_URL", replace_all(server().url(), "//", "//someone:madeup@"));
  run_script(false, "dashboard.cmake");
  for (const auto& entry : fs::recursive_directory_iterator(path("cache/outbox"))) {
    const std::string content = entry.is_regular_file() ? read_file(entry.path()) : "";
    EXPECT_THAT(entry.path().string() + content, Not(HasSubstr("madeup")));
  }
  server().start();
  run_script(true, "resubmit.cmake");
  EXPECT_THAT(
      received("Test.xml"),
      testing::ContainsRegex(
          "BuildName=\"current,env.HF_TOKEN=[.]{3}[0-9a-f]{4},env.TOKENIZERS_PARALLELISM=0\""));
}

TEST_F(Dashboard, FailsWhenNoTestHasTheLabel) {
  set_variable("CDASH_URL", "");
  set_variable("PERFREPRO_LABELS", "nonesuch");
  run_script(false, "dashboard.cmake");
}

TEST_F(Dashboard, KeepsABuildWhoseConnectionWasRefused) {
  EXPECT_THAT(run_script(false, "dashboard.cmake"), HasSubstr("resubmit.cmake"));
  run_script(false, "resubmit.cmake");
  server().start();
  run_script(true, "resubmit.cmake");
  expect_one_whole_build();
  EXPECT_THAT(run_script(true, "resubmit.cmake"), HasSubstr("No build is waiting"));
}

TEST_F(Dashboard, KeepsABuildThatWasNotReallyAccepted) {
  const std::string error =
      "<cdash version=\"3.0\"><status>ERROR</status><message>no such project</message></cdash>";
  const std::string login = "<html><form>Sign in</form></html>";
  server().start();
  for (const auto& refusal :
       std::vector<FakeCDash::Refusal>{{403, R"({"status": 1})"},
                                       {500, ""},
                                       {200, error},
                                       {200, login},
                                       {200, "<cdash><status>OK</status></cdash>"},
                                       {200, login, "Test.xml"},
                                       {500, "", "Done.xml"},
                                       {200, error, "Done.xml"}}) {
    SCOPED_TRACE(std::to_string(refusal.status) + " " + refusal.body + " " + refusal.only_part);
    server().refuse_with(refusal);
    EXPECT_THAT(run_script(false, "dashboard.cmake"), HasSubstr("CDash did not accept the build"));
    server().refuse_with({});
    run_script(true, "resubmit.cmake");
    expect_one_whole_build();
  }
}

}  // namespace
}  // namespace perfrepro
