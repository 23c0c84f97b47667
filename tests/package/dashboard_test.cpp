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
    set_variable("PERFREPRO_CMAKE_OPTIONS",
                 shell_line({"-DCMAKE_PREFIX_PATH=" + unpacked().string(),
                             "-DPERFREPRO_THRESHOLDS=" + path("thresholds").string()}));
    set_variable("CDASH_URL", server_.url());
    set_variable("CDASH_TOKEN", kToken);
    set_variable("no_proxy", "127.0.0.1");
  }

  static fs::path build() { return package_folder() / "dashboard"; }
  FakeCDash& server() { return server_; }

  std::string run_script(bool succeeds, const char* script) {
    fs::remove_all(build() / "Testing");      // or it would wait for the next minute
    fs::remove_all(path("cache/baselines"));  // or it would be held to the time of the run before
    std::string log =
        expect_of(succeeds, {PERFREPRO_CTEST, "-S",
                             unpacked() / "share" / "perfrepro" / "ci" / script, "-VV", "--debug"});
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
  const double sent = std::stod(xml.substr(xml.find("<Value>", xml.find("own/add wall_ms")) + 7));
  const double saved = JsonNode::load(folder_entries(build() / "results").at(0))
                           .at("cases")
                           .items()
                           .at(0)
                           .at("wall_ms")
                           .number();
  EXPECT_NEAR(sent, saved, saved * 1e-5);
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
