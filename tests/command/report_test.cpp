#include "model/files/result_json.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Reporting : public CommandTest {
 protected:
  /// Not a snap, as Ubuntu's Chromium is: that cannot read the test's folder.
  static std::string find_browser() {
    for (const char* name : {"chromium", "google-chrome"}) {
      const auto program = find_program(name);
      if (program && !starts_with(program->string(), "/snap/")) return *program;
    }
    return {};
  }

  /// The page as the headless browser has drawn it, without its scripts.
  std::string drawn_page(const fs::path& file) {
    const Completed shown = run_command(
        {{find_browser(), "--headless", "--no-sandbox", "--disable-gpu",
          "--disable-background-networking", "--user-data-dir=" + path("browser").string(),
          "--dump-dom", "file://" + file.string()}});
    EXPECT_TRUE(shown.status.ok()) << shown.log;
    return shown.output.substr(std::min(shown.output.rfind("</script>"), shown.output.size()));
  }
};

TEST_F(Reporting, DrawsHistoryInABrowserAndKeepsNamesAsText) {
  if (find_browser().empty()) GTEST_SKIP() << "needs Chromium or Chrome";
  const std::string name = "a/</script><script>document.write('x'+'y')</script>&|";
  for (int day = 10; day < 20; ++day) {
    RunResult result;
    result.provenance = {{"run"}, "2026-01-" + std::to_string(day) + "T02:00:00Z", 1};
    result.measured = {"current,env.A=<img src=x>",
                       {{{"torch", day < 16 ? "2.1.2" : "2.3.0"}, {"hardware", "box"}}, {}, {}}};
    const double wall = day < 16 ? 6 : 150;
    result.cases.push_back({measured("a/calm", {1, 1, 1}), Verdict::pass});
    result.cases.push_back({measured(name, {wall, wall, wall}),
                            day < 16 ? Verdict::pass : Verdict::regressed, "<b>slow</b>"});
    result.notes = {"a package was ignored"};
    write_json_file(path("results") / (std::to_string(day) + ".json"), to_json(result));
  }
  expect(0, {"report", path("results"), "-o", path("report.html")});
  const std::string page = drawn_page(path("report.html"));
  EXPECT_THAT(
      page,
      AllOf(
          HasSubstr("a/&lt;/script&gt;&lt;script&gt;document.write('x'+'y')&lt;/script&gt;&amp;|"),
          HasSubstr("&lt;b&gt;slow&lt;/b&gt;"), HasSubstr("env.A=&lt;img src=x&gt;"),
          HasSubstr("<svg"), HasSubstr("note: a package was ignored"), HasSubstr("Moved 25.0x"),
          HasSubstr("on 2026-01-16: torch 2.1.2 -&gt; 2.3.0")));
  EXPECT_LT(page.find("class=\"finding\""), page.find("Repros by stack"));
}

TEST_F(Reporting, NeedsNoArgumentForTheLocalHistory) {
  EXPECT_THAT(expect(2, {"report", "-o", path("report.md")}), HasSubstr("there is no result"));
  expect(0, {"run", test_repro("faults") + "/before"});
  expect(0, {"run", test_repro("faults") + "/after", "--no-history"});
  EXPECT_THAT(expect(2, {"report", "-o", path("report.pdf")}), HasSubstr(".html or a .md"));
  expect(0, {"report", "-o", path("report.md")});
  EXPECT_THAT(read_file(path("report.md")),
              AllOf(HasSubstr("| faults/before | torch="), Not(HasSubstr("faults/after"))));
}

}  // namespace
}  // namespace perfrepro
