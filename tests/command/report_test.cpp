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
          "--window-size=1300,900", "--dump-dom", "file://" + file.string()}});
    EXPECT_TRUE(shown.status.ok()) << shown.log;
    return shown.output.substr(std::min(shown.output.rfind("</script>"), shown.output.size()));
  }

  /// Runs a script at the end of the page, and gives the text that it adds.
  std::string asked_of_page(const fs::path& file, const std::string& script) {
    return drawn_page(write("asked.html", read_file(file) + "<script>" + script + "</script>"));
  }
};

/// Says what is on the first screen, in order. Then it opens everything, and names whatever reaches
/// past the window or its chart, or has to be scrolled.
constexpr const char* kLayoutQuestions = R"js(
const box = (node) => node.getBoundingClientRect();
const all = (selector) => [...document.querySelectorAll(selector)];
const seen = all("h1, .finding > summary .row > b").filter((node) => box(node).bottom < 900)
  .sort((one, other) => box(one).top - box(other).top).map((node) => node.textContent.slice(0, 9));
const peaks = all(".calls")[0].querySelectorAll(".process");
const stalls = [...peaks].map((line) => box(line).height > 30);
const differs = all(".differences td")[0].textContent;
while (all("details:not([open])").length) {
  for (const node of all("details:not([open])")) {
    node.open = true;
    node.dispatchEvent(new Event("toggle"));
  }
}
const wide = all("body *").filter((node) => {
  if (!node.ownerSVGElement) return box(node).right > 1300 || (node.clientWidth && node.scrollWidth > node.clientWidth + 1);
  const chart = box(node.ownerSVGElement);
  return node.tagName === "text" && (box(node).left < chart.left - 1 || box(node).right > chart.right + 1);
}).map((node) => `${node.tagName} ${node.textContent.slice(0, 20)}`);
document.body.append(`window ${innerWidth}; first: ${seen}; stalls: ${stalls}; differs: ${differs}; wide: [${wide.slice(0, 9)}]; ` +
  ["waiting for data", "a step is one call", "package199", "long".repeat(50)].filter((text) => document.body.textContent.includes(text)).length + " found");
)js";

/// Many long stacks and names, with 200 packages of which 30 differ.
Comparison crowded_comparison(int number) {
  std::string tail;
  while (tail.size() < 200) tail += "long";
  Comparison comparison;
  comparison.provenance = {{"compare"}, "2026-01-10T02:00:00Z", 1.0 + number};
  comparison.tolerance = 0.1;
  comparison.base = {"current,label=before", {{{"torch", "2.3.0"}, {"hardware", "box"}}, {}, {}}};
  comparison.candidate = comparison.base;
  comparison.candidate.stack = "current,env.A=" + tail + ",env.B=" + std::to_string(number) + tail;
  for (int package = 0; package < 200; ++package) {
    const std::string name = "package" + std::to_string(package);
    comparison.base.environment.packages[name] = "1.0";
    comparison.candidate.environment.packages[name] = package < 30 ? "2.0+" + tail : "1.0";
  }
  comparison.base.environment.imported = {"package29"};
  comparison.differences =
      differences_between(comparison.base.environment, comparison.candidate.environment, {});
  const auto add = [&](const std::string& name, Verdict verdict, double ratio) {
    ComparedCase compared{measured(name + tail, {1, 1}), measured(name + tail, {ratio, ratio}),
                          verdict, verdict == Verdict::error ? "it failed:\n" + tail + tail : "",
                          Interval{ratio, ratio / 1.2, ratio * 1.2}};
    for (Measurement* side : {&compared.base, &compared.candidate}) {
      side->notes.remark = "a step is one call";
      side->samples[0].phases = {{"waiting_for_data", 0.5}, {"rest", 0.5}};
      side->samples[0].calls_ms = Numbers(50, 1);
    }
    compared.candidate.samples[0].calls_ms[20] = 40;
    comparison.cases.push_back(compared);
  };
  add("a/steady_", Verdict::same, 1);
  if (number > 0) return comparison;
  add("a/broken_", Verdict::error, 1);
  add("a/leaning", Verdict::inconclusive, 1.3);
  for (int index = 0; index < 20; ++index)
    add("a/slow_" + std::to_string(10 + index), Verdict::slower, 2 + index);
  return comparison;
}

TEST_F(Reporting, PutsTheAnswerFirstAndNothingOffTheScreen) {
  if (find_browser().empty()) GTEST_SKIP() << "needs Chromium or Chrome";
  for (int number = 0; number < 20; ++number) {
    write_json_file(path("results") / (std::to_string(number) + ".json"),
                    to_json(crowded_comparison(number)));
  }
  expect(0, {"report", path("results"), "-o", path("report.html")});
  EXPECT_THAT(
      asked_of_page(path("report.html"), kLayoutQuestions),
      HasSubstr(
          "window 1300; first: a/slow_29,a/slow_29,a/slow_28,a/slow_27,a/slow_26,"
          "a/leaning,a/broken_; stalls: false,true; differs: pkg.package29; wide: []; 4 found"));
}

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
  expect(0, {"report", path("results"), "-o", path("report.html"), "--share", "env.A"});
  const std::string page = drawn_page(path("report.html"));
  EXPECT_THAT(
      page,
      AllOf(
          HasSubstr("a/&lt;/script&gt;&lt;script&gt;document.write('x'+'y')&lt;/script&gt;&amp;|"),
          HasSubstr("&lt;b&gt;slow&lt;/b&gt;"), HasSubstr("env.A=&lt;img src=x&gt;"),
          HasSubstr("<svg"), HasSubstr("note: a package was ignored"),
          HasSubstr("A step of 25.0x on 2026-01-16: torch 2.1.2 -&gt; 2.3.0")));
  EXPECT_LT(page.find("<h1>a/&lt;/script&gt;"), page.find("class=\"finding\""));
  EXPECT_LT(page.find("class=\"finding\""), page.find("<h2>Cases"));
}

TEST_F(Reporting, FiltersCasesAndDrawsPhasesOverTime) {
  if (find_browser().empty()) GTEST_SKIP() << "needs Chromium or Chrome";
  for (int day = 10; day < 30; ++day) {
    for (const std::string stack : {"one", "two"}) {
      RunResult result;
      result.provenance = {{"run", stack}, "2026-01-" + std::to_string(day) + "T02:00:00Z", 1};
      result.measured = {stack, {{{"torch", "2.3.0"}, {"hardware", "box"}}, {}, {}}};
      const double wall = day < 20 || stack == "one" ? 10 : 13;
      result.cases = {
          {measured("a/job", {wall, wall, wall}), Verdict::pass},
          {measured("b/" + stack, {1, 1, 1}), stack == "one" ? Verdict::pass : Verdict::known}};
      for (auto& sample : result.cases[0].measurement.samples)
        sample.phases = {{"steps", 8}, {"waiting_for_data", wall - 8}};
      if (day < 12) result.cases.push_back({measured("c/gone", {9, 9, 9}), Verdict::regressed});
      write_json_file(path("results") / (stack + std::to_string(day) + ".json"), to_json(result));
    }
  }
  expect(0, {"report", path("results"), "-o", path("report.html")});
  EXPECT_THAT(asked_of_page(path("report.html"), R"js(
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.id || node.textContent).join("+");
const casesWith = (name, value) => {
  const field = document.querySelector(`nav [name=${name}]`);
  const choose = (chosen) => { field.value = chosen; field.dispatchEvent(new Event("input")); };
  choose(value);
  const shown = texts("main > .case");
  choose("");
  return shown;
};
document.body.append([texts("h1"), texts(".retired > summary"), texts(".phases title"), casesWith("name", "B/"),
  casesWith("column", "0"), casesWith("verdict", "known"), casesWith("verdict", "unanswered")].join("; "));
)js"),
              HasSubstr("a/job got 30.0% slower on 2026-01-20; No longer run: 2; steps+waiting for "
                        "data+steps+waiting for data; "
                        "b/one+b/two; a/job+b/one; b/two; a/job"));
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
