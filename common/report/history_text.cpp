#include "report/history_text.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "model/stack_text.hpp"
#include "report/changes.hpp"
#include "report/sharing.hpp"
#include "report/table.hpp"
#include "support/program_output.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string column_name(const Overview& overview, const Change& change) {
  const Column& column = overview.columns[change.column];
  const bool hardware_varies =
      overview.columns.front().hardware != overview.columns.back().hardware;
  return shown_name(column.stack->stack) + (hardware_varies ? " on " + column.hardware : "");
}

std::string next_step(const Change& change, Metric metric) {
  const std::string command = bisecting_command(change, metric, is_printed_text_shared());
  const std::string good = change.last_good.side->commit();
  const std::string bad = change.end.side->commit();
  // A C++ repro is built from the work tree alone, so its commits cannot be searched.
  const bool has_commits = !good.empty() && !bad.empty() && good != bad;
  return command.empty() && has_commits ? shell_line({"git", "log", "--oneline", good + ".." + bad})
                                        : command;
}

std::string unanswered_in_full(const Overview& overview, const Change& change) {
  const std::string command = next_step(change, overview.metric);
  return fmt::format("{}, on {}\n  last good run {}, first bad run {}\n  {}\n{}\n",
                     change_in_words(change, overview.metric), column_name(overview, change),
                     change.last_good.started(), change.first_bad.started(),
                     differences_in_words(change),
                     command.empty() ? "" : "  try next: " + command + '\n');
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
      count += series.measured.size() >= 2 * kFewestRunsOfLevel ? 1 : 0;
  }
  return count;
}

std::string describe_history(const Overview& overview) {
  const KnownPaths known(overview);
  Table answered({"case", "stack", "change", ">ratio", "status", "differences"});
  std::string open;
  for (const auto& change : overview.changes) {
    if (change.status == ChangeStatus::unanswered) {
      open += unanswered_in_full(overview, change);
      continue;
    }
    answered.add_row(
        {change.label, column_name(overview, change),
         fmt::format("{} {}", name_of(change.point.kind), when_in_words(change)),
         format_ratio(change.point.ratio),
         name_of(change.status) + (change.reason.empty() ? "" : ": " + first_line(change.reason)),
         differences_in_words(change)});
  }
  if (!open.empty()) open += "to live with one: perfrepro history --accept CASE --reason TEXT\n";
  const std::string text =
      (count_unanswered(overview.changes) < overview.changes.size() ? answered.text() + '\n' : "") +
      open;
  return is_printed_text_shared() ? anonymous(text) : text;
}

std::string summarize_history(const Overview& overview) {
  const std::size_t judged = count_judged_histories(overview);
  if (judged == 0)
    return fmt::format("no case has the {} runs on one stack and hardware that a history needs",
                       2 * kFewestRunsOfLevel);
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
