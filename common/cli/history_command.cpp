#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_file.hpp"
#include "report/changes.hpp"
#include "report/ctest_output.hpp"
#include "report/history_text.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

struct HistoryArguments {
  ArchiveOptions archive;
  Strings cases;
  std::string stack;
  Strings accepted;
  std::string reason;
  std::string json;

  void declare(OptionList& list) {
    archive.declare(list);
    list.texts("--case", "NAME", cases, "Only this case or workload; may be repeated");
    list.text("--stack", "STACK", stack, "Only this stack, as its runs named it");
    list.texts("--accept", "NAME", accepted,
               "Accept the unanswered slowdowns of this case or workload");
    list.text("--reason", "TEXT", reason, "Why they are accepted");
    declare_json(list, json);
  }
};

bool is_named(const Strings& names, const std::string& label) {
  return contains(names, label) || contains(names, workload_of(label));
}

Overview selected_overview(const Archive& archive, const Context& context,
                           const HistoryArguments& arguments) {
  Overview overview = overview_of(context, archive, arguments.archive);
  const auto is_other = [&](const std::string& label, std::size_t column) {
    const auto& runs = overview.cases.at(label).at(column).measured;
    return runs.empty() ||
           (!arguments.cases.empty() && !is_named(arguments.cases, label) &&
            !is_named(arguments.cases, runs[0].figures->name)) ||
           (!arguments.stack.empty() && overview.columns[column].stack->stack != arguments.stack);
  };
  auto& changes = overview.changes;
  remove_where(changes, [&](const auto& change) { return is_other(change.label, change.column); });
  for (auto& [label, columns] : overview.cases) {
    for (auto series = columns.begin(); series != columns.end();)
      series = is_other(label, series->first) ? columns.erase(series) : std::next(series);
  }
  return overview;
}

void accept(const Overview& overview, const HistoryArguments& arguments, const fs::path& file) {
  Acceptances added;
  for (const auto& name : arguments.accepted) {
    const std::size_t before = added.size();
    for (const auto& change : overview.changes) {
      if (change.status != ChangeStatus::unanswered || !is_named({name}, change.label)) continue;
      const Column& column = overview.columns[change.column];
      // A path is private, and is another on the next machine.
      const std::string stack = includes(column.stack->stack, "/") ? "" : column.stack->stack;
      added.push_back({change.end.figures->name, stack, column.hardware,
                       overview.cases.at(change.label).at(change.column).measured.back().started(),
                       trim(arguments.reason),
                       fmt::format("a {} of {} {}", name_of(change.point.kind),
                                   format_ratio(change.point.ratio), when_in_words(change))});
    }
    if (added.size() == before)
      throw BadInput(fmt::format(
          "{} has no unanswered slowdown, so nothing was accepted; `perfrepro history` lists them",
          name));
  }
  add_acceptances(file, added);
  print(fmt::format("accepted {} in {}; commit that file\n\n", counted(added.size(), "slowdown"),
                    file.string()));
}

int history_command(const CommandLine& typed, const HistoryArguments& arguments) {
  const Context context(typed, arguments.archive.project);
  if (arguments.accepted.empty() != trim(arguments.reason).empty())
    throw BadInput("--accept NAME and --reason TEXT go together");
  const Archive archive = archive_of(arguments.archive);
  if (!arguments.accepted.empty())
    accept(selected_overview(archive, context, arguments), arguments,
           acceptances_file(context, arguments.archive));
  const Overview overview = selected_overview(archive, context, arguments);
  Provenance provenance;
  context.stamp(provenance);
  write_requested_json(arguments.json, history_json(overview, provenance));
  print_result(ctest_tags(overview.changes), summarize_history(overview),
               describe_history(overview));
  if (count_unanswered(overview.changes) > 0)
    return exit_status({Verdict::slower}, /*strict=*/false);
  return count_judged_histories(overview) > 0 ? 0 : kExitSkipped;
}

}  // namespace

Subcommand history_subcommand() {
  return subcommand("history", "When did each case change, and with what", history_command);
}

}  // namespace perfrepro
