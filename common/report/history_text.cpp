#include "report/history_text.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "model/stack_text.hpp"
#include "report/changes.hpp"
#include "report/sharing.hpp"
#include "support/program_output.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string column_name(const Overview& overview, std::size_t index) {
  const Column& column = overview.columns[index];
  const bool hardware_varies =
      overview.columns.front().hardware != overview.columns.back().hardware;
  return shown_name(column.stack->stack) + (hardware_varies ? " on " + column.hardware : "");
}

Block unanswered_block(const Overview& overview, const Change& change) {
  std::string command = bisecting_command(change, overview.metric, is_printed_text_shared());
  // A C++ repro is built from the work tree alone, so its commits cannot be searched.
  if (command.empty() && change.spans_commits()) {
    command = shell_line({"git", "log", "--oneline",
                          change.last_good.side->commit() + ".." + change.end.side->commit()});
  }
  Block block{change_in_words(change, overview.metric) + ", on " +
              column_name(overview, change.column)};
  block.lines = {fmt::format("last good run {}, first bad run {}", change.last_good.started(),
                             change.first_bad.started()),
                 differences_in_words(change)};
  if (!command.empty()) block.lines.push_back("try next: " + command);
  return block;
}

Json run_json(const DataPoint& run) {
  Json json = {{"started", run.started()}};
  if (!run.side->commit().empty())
    json.update({{"commit", run.side->commit()}, {"dirty", run.side->is_dirty()}});
  return json;
}

}  // namespace

std::size_t count_judged_histories(const Overview& overview) {
  std::size_t count = 0;
  for (const auto& [label, columns] : overview.cases) {
    for (const auto& [column, series] : columns)
      count += series.measured.size() >= kFewestRunsOfHistory ? 1 : 0;
  }
  return count;
}

Block changes_table(const std::vector<Change>& changes,
                    const std::function<std::string(std::size_t)>& name_of_column) {
  Block table{"", {"case", "stack", "change", ">ratio", "status", "differences"}};
  for (const auto& change : changes) {
    table.rows.push_back(
        {change.label, name_of_column(change.column),
         fmt::format("{} {}", name_of(change.point.kind), when_in_words(change)),
         format_ratio(change.point.ratio),
         name_of(change.status) + (change.reason.empty() ? "" : ": " + first_line(change.reason)),
         differences_in_words(change)});
  }
  return table;
}

std::string describe_history(const Overview& overview) {
  const KnownPaths known(overview);
  const auto& changes = overview.changes;
  const auto answered = changes.begin() + static_cast<std::ptrdiff_t>(count_unanswered(changes));
  Document blocks = {changes_table({answered, changes.end()},
                                   [&](auto column) { return column_name(overview, column); })};
  for (auto open = changes.begin(); open != answered; ++open)
    blocks.push_back(unanswered_block(overview, *open));
  std::string text = to_terminal(blocks);
  if (blocks.size() > 1)
    text += "to live with one: perfrepro history --accept CASE --reason TEXT\n";
  return is_printed_text_shared() ? anonymous(text) : text;
}

std::string summarize_history(const Overview& overview) {
  const std::size_t judged = count_judged_histories(overview);
  if (judged == 0)
    return fmt::format("no case has the {} runs on one stack and hardware that a history needs",
                       kFewestRunsOfHistory);
  const std::size_t unanswered = count_unanswered(overview.changes);
  if (unanswered == 0)
    return fmt::format("no slowdown is unanswered in the history of {}, which has {}",
                       counted(judged, "case"), counted(overview.changes.size(), "change"));
  const Change& largest = overview.changes[0];
  return fmt::format("{}: {} ({})", counted(unanswered, "unanswered slowdown"),
                     change_in_words(largest, overview.metric), differences_in_words(largest));
}

Json history_json(const Overview& overview, const Provenance& provenance) {
  Json json = result_header("history", provenance);
  json.update({{"summary", summarize_history(overview)},
               {"metric", name_of(overview.metric)},
               {"changes", Json::array()}});
  for (const auto& change : overview.changes) {
    const Column& column = overview.columns[change.column];
    json["changes"].push_back(
        {{"case", change.label},
         {"stack", column.stack->stack},
         {"hardware", column.hardware},
         {"kind", name_of(change.point.kind)},
         {"ratio", round_to_digits(change.point.ratio, 4)},
         {"last_good", run_json(change.last_good)},
         {"first_bad", run_json(change.first_bad)},
         {"end", run_json(change.end)},
         {"differences", to_json(change.differences)},
         {"status", name_of(change.status)},
         {"reason", change.reason},
         {"command", bisecting_command(change, overview.metric, /*is_shared=*/false)}});
  }
  return json;
}

}  // namespace perfrepro
