#include "report/terminal.hpp"

#include <fmt/format.h>

#include "judge/growth.hpp"
#include "judge/sequential_test.hpp"
#include "model/stack_text.hpp"
#include "report/differences.hpp"
#include "report/run_table.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/warnings.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

template <class Case>
Strings reason_of(const Case& judged) {
  if (judged.reason.empty()) return {};
  return {name_of(judged.verdict) + ": " + judged.reason};
}

std::string hanging_lines(const Strings& lines) {
  std::string text;
  for (const auto& line : lines) text += hanging(line) + '\n';
  return text;
}

std::string why_not_recorded(const LimitChange& change) {
  switch (change.omission.value()) {
    case Omission::fault:
      return name_of(change.fault->verdict) + ": " + gist_of(change.fault->reason);
    case Omission::unchecked:
      return "its result was not checked";
    case Omission::too_few_processes:
      return fmt::format("measured in {}, where a limit needs {}",
                         counted(change.processes, "process"), kFewestProcesses);
    case Omission::launch_bound:
      return "launch-bound, so its latency follows the host: use --relative-to";
    case Omission::no_limit_to_except:
      return "it has no limit to be excepted from";
    case Omission::other_case_unmeasured:
      return change.limit.relative_to + " was not measured";
    case Omission::no_work:
      return "it has no op to count, and does not state its work";
    case Omission::no_peaks:
      return "the result does not have the machine's peaks";
    case Omission::precision_missing:
      return "this hardware has no instructions for its precision";
  }
  return {};
}

std::string paragraphs(const Strings& parts) {
  std::string text;
  for (const auto& part : parts) text += part.empty() ? "" : part + '\n';
  return text;
}

/// `workload` is empty if the two sides have the same.
std::string side_line(const char* role, const std::string& workload, const MeasuredStack& side) {
  return fmt::format("{:<11}{}{}: {}\n", role, workload.empty() ? "" : workload + " on ",
                     shown_name(side.stack), side.environment.headline());
}

}  // namespace

std::string interval_cell(const Interval& ratio) {
  return format_ratio(ratio.low) + " to " + format_ratio(ratio.high);
}

std::string interval_cell(const ComparedCase& compared) {
  if (!compared.ratio) return "-";
  return compared.too_few_processes ? "too few processes" : interval_cell(*compared.ratio);
}

std::string phases_cell(const Measurement& measurement) {
  const Phases phases = measurement.phases();
  double total = 0;
  for (const auto& phase : phases) total += phase.ms;
  Strings parts;
  for (const auto& phase : phases) {
    parts.push_back(fmt::format("{} {} ({:.0f}%)", phase.name, format_milliseconds(phase.ms),
                                100 * phase.ms / total));
  }
  return join(parts, ", ");
}

std::string notes_cell(const Measurement& measurement) {
  Strings parts;
  if (const auto rate = measurement.items_per_second()) {
    parts.push_back(
        fmt::format("{} {} a second", format_number(*rate), measurement.notes.items_name));
  }
  if (!measurement.notes.remark.empty()) parts.push_back(measurement.notes.remark);
  return join(parts, "; ");
}

std::string figure_cell(const Measurement& measurement, Metric metric, Statistic statistic) {
  const auto figure = measurement.figure(metric, statistic);
  return figure ? format_figure(metric, *figure) : "-";
}

std::string figure_cell(const ComparedCase& compared, const Measurement& side, Metric metric) {
  return figure_cell(longest_samples(side), metric, compared.statistic);
}

std::string calls_cell(const Measurement& measurement) {
  return measurement.samples.empty() ? "-" : format_count(longest_samples(measurement).calls());
}

std::string notes_below_table(const RunResult& result, bool is_short) {
  std::vector<const RunCase*> gravest_first;
  gravest_first.reserve(result.cases.size());
  for (const auto& judged : result.cases) gravest_first.push_back(&judged);
  std::stable_sort(
      gravest_first.begin(), gravest_first.end(),
      [](const auto* one, const auto* other) { return urgency_of(*one) > urgency_of(*other); });
  Remarks remarks;
  for (const RunCase* judged : gravest_first) remarks.add(judged->name(), reason_of(*judged));
  for (const auto& judged : result.cases) remarks.add(judged.name(), warnings_about(judged));
  std::string phases;
  for (const auto& judged : is_short ? std::vector<RunCase>{} : result.cases) {
    if (const auto cell = phases_cell(judged.measurement); !cell.empty())
      phases += fmt::format("{} by phase: {}\n", judged.name(), cell);
    if (const auto cell = notes_cell(judged.measurement); !cell.empty())
      remarks.add(judged.name(), {cell});
  }
  return '\n' + paragraphs({hanging_lines(remarks.lines()) + hanging_lines(warnings_about(result)),
                            phases});
}

std::string describe(const RunResult& result) {
  return RunTable(/*is_short=*/false).new_lines(result) + notes_below_table(result, false);
}

std::string describe(const Comparison& comparison) {
  Table table(
      {fmt::format("case ({})", words_for(comparison.metric, comparison.candidate.environment)),
       ">base", ">candidate", ">ratio", "95% interval", ">processes", ">calls", "verdict"});
  Remarks remarks;
  for (const auto& compared : comparison.cases) {
    const auto& ratio = compared.ratio;
    table.add_row(
        {compared.name(), figure_cell(compared, compared.base, comparison.metric),
         figure_cell(compared, compared.candidate, comparison.metric),
         ratio ? format_ratio(ratio->estimate) : "-", interval_cell(compared),
         fmt::format("{}+{}", compared.base.samples.size(), compared.candidate.samples.size()),
         calls_cell(compared.candidate), name_of(compared.verdict)});
    // A replay has hundreds of rows, and the table has their intervals.
    if (compared.base.extent() != Extent::piece || !ratio)
      remarks.add(compared.name(), reason_of(compared));
    remarks.add(compared.name(), warnings_about(compared));
  }
  const auto& base = comparison.base;
  const auto& candidate = comparison.candidate;
  const bool both_loaded = !base.environment.facts.empty() && !candidate.environment.facts.empty();
  const auto& workloads = comparison.workloads;
  return paragraphs({side_line("base", workloads ? workloads->first.name : "", base) +
                         side_line("candidate", workloads ? workloads->second.name : "", candidate),
                     both_loaded ? describe(comparison.differences) : "",
                     hanging_lines(remarks.lines()) + hanging_lines(warnings_about(comparison)),
                     table.text()});
}

std::string describe(const std::vector<LimitChange>& changes) {
  Table table({"case", ">measured", ">old limit", ">new limit", ""});
  for (const auto& change : changes) {
    const LimitResult& limit = change.limit;
    const bool recorded = change.is_recorded();
    const std::string figure =
        limit.metric == Metric::wall ? "" : fmt::format(" ({})", words_for(limit.metric));
    const auto cell = [&](double value) {
      return change.is_roofline ? format_number(value) + "x roofline" : limit.format(value);
    };
    table.add_row({change.case_name + figure, recorded ? cell(limit.measured.estimate) : "-",
                   change.old_limit ? cell(*change.old_limit) : "-",
                   recorded ? cell(limit.limit) : "-",
                   !recorded              ? "not recorded: " + why_not_recorded(change)
                   : change.is_slowdown() ? "a slowdown"
                   : change.machines > 1  ? fmt::format("from {} machines", change.machines)
                                          : ""});
  }
  return table.text() + '\n';
}

}  // namespace perfrepro
