#include "report/sweep_reports.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "report/html.hpp"
#include "report/sharing.hpp"
#include "report/sweep_text.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string command_on_both(const Sweep& sweep, const char* verb, const std::string& workload) {
  const Environment& loaded = sweep.base.environment;
  Strings words = {"perfrepro",
                   verb,
                   workload,
                   portable_stack(sweep.base),
                   portable_stack(sweep.candidate),
                   "--device",
                   loaded.fact(Fact::device)};
  if (!loaded.on_gpu()) words += {"--threads", loaded.fact(Fact::threads)};
  return shell_line(words);
}

std::string sweep_title(const Sweep& sweep) {
  return portable_stack(sweep.candidate) + " against " + portable_stack(sweep.base);
}

Block versions_block(const Sweep& sweep) {
  const StringMap& base = sweep.base.environment.facts;
  const StringMap& candidate = sweep.candidate.environment.facts;
  StringMap keys = base;
  keys.insert(candidate.begin(), candidate.end());
  std::vector<Strings> rows;
  for (const auto& [key, value] : keys)
    rows.push_back(shared_row(key, {lookup(base, key), lookup(candidate, key)}));
  for (const auto& row : sweep.differences) {
    if (keys.count(row.key) == 0) rows.push_back(shared_row(row.key, {row.base, row.candidate}));
  }
  return {"Versions", {"key", "base", "candidate"}, rows};
}

/// Whole sentences, in plain text.
Strings evidence_of(const SweepFinding& finding) {
  const SweptCase& worst = finding.worst;
  Strings lines;
  if (worst.verdict == SweepVerdict::slower) {
    lines.push_back(fmt::format(
        "Called from C++, it takes {} on the base and {} on the candidate, over {} a side on {}.",
        format_milliseconds(worst.base_ms), format_milliseconds(worst.candidate_ms),
        counted(worst.processes, "process"), finding.hardware));
  }
  lines.push_back("The snippet, from Python: " + anonymous(finding.snippet.outcome) + ".");
  lines.push_back("It shows as " + anonymous(likely_cause(finding)) + ".");
  if (!finding.models.empty())
    lines.push_back("These models make such a call: " + join(finding.models, ", ") + ".");
  return lines;
}

Block finding_block(const std::string& title, const Sweep& sweep, const SweepFinding& finding) {
  Block block = paragraph(
      title,
      fmt::format("{} {} on {}.", finding.worst.title, what_happens(finding), sweep_title(sweep)),
      2);
  block.lines = evidence_of(finding);
  return block;
}

Block remarks_block(const Sweep& sweep) { return anonymous_block({"", {}, {}, remarks_on(sweep)}); }

Json findings_for_page(const Sweep& sweep, const std::vector<SweepFinding>& findings) {
  Json list = Json::array();
  for (const auto& finding : findings) {
    const bool is_slower = finding.worst.verdict == SweepVerdict::slower;
    list.push_back({{"name", finding.name},
                    {"title", finding.worst.title},
                    {"what", what_happens(finding)},
                    {"cause", anonymous(likely_cause(finding))},
                    {"evidence", evidence_of(finding)},
                    {"worst", finding.worst.name},
                    {"cases", finding.cases},
                    {"code", finding.snippet.code},
                    {"command", is_slower && &findings == &sweep.findings
                                    ? command_on_both(sweep, "bisect", snippet_file_of(finding))
                                    : ""}});
  }
  return list;
}

}  // namespace

std::string bug_report(const Sweep& sweep, const SweepFinding& finding) {
  const KnownPaths known({&sweep.base, &sweep.candidate});
  return to_markdown({finding_block(finding.worst.op + " " + what_happens(finding), sweep, finding),
                      {"To reproduce", {}, {}, {}, finding.snippet.code},
                      versions_block(sweep)});
}

std::string repro_readme(const Sweep& sweep, const SweepFinding& finding, const std::string& name) {
  const KnownPaths known({&sweep.base, &sweep.candidate});
  return to_markdown({paragraph(name, "A sweep found it.", 1),
                      finding_block("Measured", sweep, finding),
                      shell_block("", {command_on_both(sweep, "compare", kSnippetOfRepro)})});
}

std::string markdown_report(const Sweep& sweep) {
  const KnownPaths known({&sweep.base, &sweep.candidate});
  Block findings = paragraph("A sweep of " + sweep_title(sweep), sweep.summary + ".", 2);
  findings.headings = {"finding", "worst case", "on the candidate it", "likely cause", "models"};
  for (const auto& finding : sweep.findings) {
    findings.rows.push_back({finding.name, finding.worst.title, what_happens(finding),
                             anonymous(likely_cause(finding)), first_few(finding.models, 3)});
  }
  return to_markdown({findings, remarks_block(sweep), versions_block(sweep)});
}

std::string html_report(const Sweep& sweep, const fs::path& page_folder) {
  const KnownPaths known({&sweep.base, &sweep.candidate});
  Json cases = Json::array();
  for (const auto& swept : sweep.cases) {
    if (!swept.ratio) continue;
    cases.push_back({swept.name, swept.title, name_of(swept.verdict), swept.base_ms,
                     round_to_digits(swept.ratio->estimate, 3)});
  }
  return filled_page(page_folder, "sweep.js",
                     {{"columns", Json::array()},
                      {"title", sweep_title(sweep)},
                      {"summary", sweep.summary},
                      {"tolerance", sweep.tolerance},
                      {"remarks", to_page({remarks_block(sweep)})},
                      {"findings", findings_for_page(sweep, sweep.findings)},
                      {"unconfirmed", findings_for_page(sweep, sweep.unconfirmed)},
                      {"versions", to_page({versions_block(sweep)})},
                      {"cases", cases}});
}

}  // namespace perfrepro
