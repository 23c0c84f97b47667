#include "report/markdown.hpp"

#include <fmt/format.h>

#include "report/history_text.hpp"
#include "report/run_table.hpp"
#include "report/sections.hpp"
#include "report/sharing.hpp"
#include "report/terminal.hpp"

namespace perfrepro {
namespace {

/// Both names, where two workloads were compared.
std::string case_cell(const Outcome& outcome) {
  const bool is_of_two = outcome.comparison != nullptr && outcome.comparison->workloads;
  return is_of_two ? outcome.compared->name() : outcome.label;
}

Document verdict_blocks(const Overview& overview, const StackNames& names) {
  const Strings headings = {"case", "stack", "verdict", "evidence"};
  Document blocks = {{"Regressions and failures", headings}, {"No verdict", headings}};
  for (const auto& outcome : overview.outcomes) {
    if (!outcome.needs_attention() && !outcome.is_open()) continue;
    const std::string against =
        outcome.comparison == nullptr ? "" : " against " + names.of(outcome.comparison->base);
    blocks[outcome.is_open() ? 1 : 0].rows.push_back(
        {case_cell(outcome), names.of_column(outcome.column) + against, name_of(outcome.verdict),
         anonymous(gist_of(outcome.reason))});
  }
  return blocks;
}

/// The tables of the terminal, with the cases whose latest verdict is in them.
Document result_blocks(const Overview& overview, const StackNames& names) {
  Document blocks;
  std::map<const void*, std::size_t> places;
  for (const auto& outcome : overview.outcomes) {
    const Comparison* comparison = outcome.comparison;
    const Column& column = overview.columns[outcome.column];
    const auto [place, is_new] = places.try_emplace(
        comparison != nullptr ? static_cast<const void*>(comparison) : &column, blocks.size());
    if (is_new && comparison != nullptr) {
      blocks.push_back({names.of(*comparison), comparison_headings(*comparison)});
      if (!comparison->side_by_side) blocks.back().lines = {"not measured side by side"};
      blocks.push_back(
          {"", {"differs", "base", "candidate"}, difference_rows(comparison->differences)});
    } else if (is_new) {
      blocks.push_back({"Latest runs on " + names.of_column(outcome.column),
                        run_headings(column.stack->environment, /*is_short=*/false)});
    }
    Block& block = blocks[place->second];
    block.rows.push_back(comparison != nullptr ? comparison_row(*comparison, *outcome.compared)
                                               : run_row(*outcome.judged, /*is_short=*/false));
    block.rows.back()[0] = case_cell(outcome);
    if (outcome.verdict == Verdict::skipped)
      block.rows.back().back() += ": " + anonymous(gist_of(outcome.reason));
  }
  return blocks;
}

Document history_blocks(const Overview& overview, const StackNames& names) {
  constexpr std::size_t kMostChanges = 30;
  Block changes = anonymous_block(
      changes_table(overview.changes, [&](std::size_t column) { return names.of_column(column); }));
  const std::size_t count = changes.rows.size();
  changes.title = count > kMostChanges
                      ? fmt::format("{} of {} changes over time", kMostChanges, count)
                      : "Changes over time";
  changes.rows.resize(std::min(count, kMostChanges));
  Block retired{"No longer run", {"case", "stack", "last run", "verdict then"}};
  for (const auto& outcome : overview.retired) {
    retired.rows.push_back({case_cell(outcome), names.of_column(outcome.column),
                            outcome.provenance->started.substr(0, 10), name_of(outcome.verdict)});
  }
  return {changes, retired};
}

/// Those of the latest results.
std::string commits_clause(const Overview& overview) {
  constexpr std::size_t kMostCommits = 5;
  Strings commits;
  for (const auto& outcome : overview.outcomes) {
    if (!outcome.provenance->commit.empty())
      add_once(commits, outcome.provenance->commit_in_brief());
  }
  return commits.empty() ? "" : "; at commit " + first_few(commits, kMostCommits);
}

Block commands_block(const Overview& overview) {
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
  return shell_block("To reproduce", commands);
}

Document environment_blocks(const Overview& overview, const StackNames& names) {
  if (overview.columns.empty()) return {};
  auto [differing, alike] = environment_rows(overview, /*with_packages=*/false);
  Block block{"Environment", {"key"}, {{"stack"}}};
  for (std::size_t column = 0; column < overview.columns.size(); ++column) {
    block.headings.push_back(names.of_column(column));
    block.rows[0].push_back(portable_stack(*overview.columns[column].stack));
  }
  block.rows += differing;
  return {block, {"", {"key", overview.columns.size() > 1 ? "on every stack" : "value"}, alike}};
}

}  // namespace

std::string markdown_report(const Overview& overview) {
  const KnownPaths known(overview);
  const StackNames names(overview, portable_stack);
  const Block head =
      paragraph("perfrepro report", overview.headline + commits_clause(overview) + ".", 2);
  const Block foot = paragraph("", "Made by perfrepro " PERFREPRO_VERSION
                                   ". Each figure is the median over fresh processes.");
  return to_markdown(Document{head} + verdict_blocks(overview, names) +
                     common_sections(overview, names) + result_blocks(overview, names) +
                     history_blocks(overview, names) + Document{commands_block(overview)} +
                     environment_blocks(overview, names) + Document{foot});
}

}  // namespace perfrepro
