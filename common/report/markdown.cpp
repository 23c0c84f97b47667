#include "report/markdown.hpp"

#include <fmt/format.h>

#include <cctype>

#include "report/bisection_text.hpp"
#include "report/changes.hpp"
#include "report/differences.hpp"
#include "report/explanation_text.hpp"
#include "report/run_table.hpp"
#include "report/sharing.hpp"
#include "report/stack_names.hpp"
#include "report/terminal.hpp"
#include "report/warnings.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string table_row(const Strings& cells) {
  std::string row = "|";
  for (const auto& cell : cells) row += " " + (cell.empty() ? "-" : markdown_text(cell)) + " |";
  return row + '\n';
}

std::string section(const std::string& title, const Strings& headings,
                    const std::vector<Strings>& rows) {
  return rows.empty()
             ? ""
             : fmt::format("### {}\n\n{}", markdown_text(title), markdown_table(headings, rows));
}

/// Both names, where two workloads were compared.
std::string case_cell(const Outcome& outcome) {
  const bool is_of_two = outcome.comparison != nullptr && outcome.comparison->workloads;
  return is_of_two ? outcome.compared->name() : outcome.label;
}

std::string findings_section(const Overview& overview, const StackNames& names, const char* title,
                             bool (Outcome::*is_shown)() const) {
  std::vector<Strings> rows;
  for (const auto& outcome : overview.outcomes) {
    if (!(outcome.*is_shown)()) continue;
    const std::string against =
        outcome.comparison == nullptr ? "" : " against " + names.of(outcome.comparison->base);
    rows.push_back({case_cell(outcome), names.of_column(outcome.column) + against,
                    name_of(outcome.verdict), anonymous(gist_of(outcome.reason))});
  }
  return section(title, {"Case", "Stack", "Verdict", "Evidence"}, rows);
}

std::string warnings_section(const Overview& overview, const StackNames& names) {
  std::vector<Strings> rows;
  for (const auto& warnings : warnings_in(overview)) {
    const std::string against =
        warnings.base == nullptr ? "" : " against " + names.of(*warnings.base);
    for (const auto& line : warnings.lines)
      add_once(rows, {names.of(*warnings.stack) + against, anonymous(line)});
  }
  return section("Warnings and notes", {"Stack", "Remark"}, rows);
}

std::string runs_section(const Overview& overview, const StackNames& names) {
  std::vector<Strings> rows;
  for (const auto& outcome : overview.outcomes) {
    if (outcome.judged == nullptr) continue;
    const RunCase& judged = *outcome.judged;
    Strings row = {case_cell(outcome), names.of_column(outcome.column)};
    for (const Metric metric : kMetrics) row.push_back(figure_cell(judged.measurement, metric));
    const bool skipped = judged.verdict == Verdict::skipped;
    row.insert(
        row.end(),
        {peak_cell(judged), judged.limits.empty() ? "" : limit_in_full(judged.limits[0]),
         std::to_string(judged.measurement.samples.size()),
         name_of(judged.verdict) + (skipped ? ": " + anonymous(gist_of(judged.reason)) : "")});
    rows.push_back(row);
  }
  return section("Latest runs",
                 {"Case", "Stack", "Wall", "Device", "First call", "Memory", "Of peak", "Limit",
                  "Processes", "Verdict"},
                 rows);
}

std::string comparisons_section(const Overview& overview, const StackNames& names) {
  std::vector<Strings> rows;
  for (const auto& outcome : overview.outcomes) {
    if (outcome.compared == nullptr) continue;
    const Comparison& comparison = *outcome.comparison;
    const ComparedCase& compared = *outcome.compared;
    rows.push_back(
        {case_cell(outcome), names.of(comparison.base), names.of(comparison.candidate),
         fmt::format("{}: {} to {}", words_for(comparison.metric),
                     figure_cell(compared, compared.base, comparison.metric),
                     figure_cell(compared, compared.candidate, comparison.metric)),
         compared.ratio ? fmt::format("{} ({})", format_ratio(compared.ratio->estimate),
                                      interval_cell(compared))
                        : "",
         fmt::format("{}+{}", compared.base.samples.size(), compared.candidate.samples.size()),
         name_of(compared.verdict) +
             (comparison.side_by_side ? "" : " (not measured side by side)")});
  }
  return section(
      "Comparisons",
      {"Case", "Base", "Candidate", "Change", "Ratio (95% interval)", "Processes", "Verdict"},
      rows);
}

std::string differences_sections(const Overview& overview, const StackNames& names) {
  std::vector<const Comparison*> comparisons;
  for (const auto& outcome : overview.outcomes) {
    if (outcome.comparison != nullptr) add_once(comparisons, outcome.comparison);
  }
  Strings sections;
  for (const Comparison* comparison : comparisons) {
    std::vector<Strings> rows;
    for (const auto& row : without_repeats(comparison->differences)) {
      const auto cell = [&](const std::string& value) {
        return value.empty() ? value : shared_value(row.key, value);
      };
      const bool is_idle = !row.package().empty() && !row.is_imported;
      rows.push_back(
          {row.key + (is_idle ? " (not imported)" : ""), cell(row.base), cell(row.candidate)});
    }
    add_once(sections, section("What differs",
                               {"Key", "Base: " + names.of(comparison->base),
                                "Candidate: " + names.of(comparison->candidate)},
                               rows));
  }
  return join(sections, "");
}

std::string changes_section(const Overview& overview, const StackNames& names) {
  constexpr std::size_t kMostChanges = 30;
  std::vector<Strings> rows;
  for (const auto& change : overview.changes) {
    rows.push_back({change.first_bad.started().substr(0, 10), change.label,
                    names.of_column(change.column), format_ratio(change.point.ratio),
                    anonymous(differences_in_words(change)), name_of(change.point.kind),
                    name_of(change.status)});
  }
  const std::string title = rows.size() > kMostChanges ? fmt::format("{} of {} changes over time",
                                                                     kMostChanges, rows.size())
                                                       : "Changes over time";
  rows.resize(std::min(rows.size(), kMostChanges));
  return section(title, {"Date", "Case", "Stack", "Ratio", "What changed then", "Kind", "Status"},
                 rows);
}

std::string retired_section(const Overview& overview, const StackNames& names) {
  std::vector<Strings> rows;
  for (const auto& outcome : overview.retired) {
    rows.push_back({case_cell(outcome), names.of_column(outcome.column),
                    outcome.provenance->started.substr(0, 10), name_of(outcome.verdict)});
  }
  return section("No longer run", {"Case", "Stack", "Last run", "Verdict then"}, rows);
}

/// Those of the latest results.
std::string commits_line(const Overview& overview) {
  Strings commits;
  for (const auto& outcome : overview.outcomes) {
    if (!outcome.provenance->commit.empty())
      add_once(commits, outcome.provenance->commit_in_brief());
  }
  constexpr std::size_t kMostCommits = 5;
  return commits.empty() ? "" : "; at commit " + first_few(commits, kMostCommits);
}

std::string bisections_section(const Overview& overview) {
  std::string text;
  for (const Bisection* bisection : overview.bisections) {
    std::vector<Strings> rows;
    for (const auto& point : bisection->points) {
      rows.push_back({point.version,
                      point.figure && bisection->ends
                          ? format_figure(bisection->ends->metric, *point.figure)
                          : "",
                      name_of(point.standing), anonymous(gist_of(point.reason))});
    }
    text += section("Bisection of " + bisection->case_name,
                    {bisection->axis, "Figure", "Standing", "Remark"}, rows);
    text += markdown_text(anonymous(bisection->summary)) + "\n\n";
    if (bisection->pin) text += code_block(split(anonymous(trim(pin_lines(*bisection))), '\n'));
    for (const auto& note : bisection->notes)
      text += "Note: " + markdown_text(anonymous(note)) + "\n\n";
  }
  return text;
}

std::string explanations_section(const Overview& overview) {
  std::string text;
  for (const Explanation* explanation : overview.explanations) {
    std::string summary = explanation->summary;
    if (const auto& comparison = explanation->comparison) {
      summary = replace_all(summary, " on " + comparison->candidate.stack + " (",
                            " on " + portable_stack(comparison->candidate) + " (");
    }
    text += fmt::format("### Explanation\n\n{}.\n\n", markdown_text(anonymous(summary)));
    for (Block block : blocks_of(*explanation)) {
      for (auto& heading : block.headings)
        heading = anonymous(heading.erase(0, heading.find_first_not_of('>')));
      for (auto& row : block.rows) std::transform(row.begin(), row.end(), row.begin(), anonymous);
      text += fmt::format("#### {}\n\n{}", markdown_text(anonymous(block.title)),
                          markdown_table(block.headings, block.rows));
      for (const auto& line : block.lines)
        text += "- " + markdown_text(anonymous(first_line(line))) + '\n';
      text += block.lines.empty() ? "" : "\n";
      if (!block.python.empty()) text += code_block({trim(block.python)}, "python");
    }
  }
  return text;
}

std::string commands_section(const Overview& overview) {
  const bool any_failed = !overview.outcomes.empty() && overview.outcomes.front().needs_attention();
  Strings commands;
  for (Outcome outcome : overview.outcomes) {
    if (any_failed && !outcome.needs_attention()) break;
    if (!any_failed) outcome.case_name = workload_of(outcome.case_name);
    add_once(commands, reproducing_command(outcome, overview));
  }
  for (const Bisection* bisection : overview.bisections) {
    if (const auto command = reproducing_command(*bisection); !command.empty())
      add_once(commands, command);
  }
  return commands.empty() ? "" : "### To reproduce\n\n" + code_block(commands);
}

std::string environments_section(const Overview& overview, const StackNames& names) {
  Strings headings = {"Key"};
  for (std::size_t column = 0; column < overview.columns.size(); ++column)
    headings.push_back(names.of_column(column));
  std::vector<Strings> rows;
  Strings stacks = {"stack"};
  for (const auto& column : overview.columns) stacks.push_back(portable_stack(*column.stack));
  if (!overview.columns.empty()) rows.push_back(stacks);
  for (const auto& [key, values] : overview.environment_rows(/*only_differing=*/false)) {
    rows.push_back({key});
    for (const auto& value : values) rows.back().push_back(shared_value(key, value));
  }
  return section("Environment", headings, rows);
}

}  // namespace

std::string markdown_table(const Strings& headings, const std::vector<Strings>& rows) {
  if (rows.empty()) return {};
  std::string text = table_row(headings) + '|';
  for (std::size_t column = 0; column < headings.size(); ++column) text += "---|";
  text += '\n';
  for (const auto& row : rows) text += table_row(row);
  return text + '\n';
}

std::string code_block(const Strings& lines, const char* language) {
  const std::string code = printable(join(lines, "\n"));
  std::string fence = "```";
  while (includes(code, fence)) fence += '`';
  return fmt::format("{0}{2}\n{1}\n{0}\n\n", fence, code, language);
}

std::string markdown_text(const std::string& text) {
  const std::string plain = printable(text);
  const auto is_in_word = [&](std::size_t at) {
    return at < plain.size() && std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char letter = plain[at];
    if (letter == '&' || letter == '<' || letter == '>') {
      escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
      continue;
    }
    const bool may_emphasize = letter == '_' && !(is_in_word(at - 1) && is_in_word(at + 1));
    if (may_emphasize || contains(std::string_view("\\`*[]|#~$!"), letter)) escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

std::string markdown_report(const Overview& overview) {
  const KnownPaths known(overview);
  const StackNames names(overview);
  return fmt::format("## perfrepro report\n\n{}.\n\n",
                     markdown_text(overview.headline + commits_line(overview))) +
         findings_section(overview, names, "Regressions and failures", &Outcome::needs_attention) +
         findings_section(overview, names, "No verdict", &Outcome::is_open) +
         warnings_section(overview, names) + explanations_section(overview) +
         bisections_section(overview) + comparisons_section(overview, names) +
         differences_sections(overview, names) + runs_section(overview, names) +
         changes_section(overview, names) + retired_section(overview, names) +
         commands_section(overview) + environments_section(overview, names) +
         fmt::format("Made by perfrepro {}. Each figure is the median over fresh processes.\n",
                     PERFREPRO_VERSION);
}

}  // namespace perfrepro
