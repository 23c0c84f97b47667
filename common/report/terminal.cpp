#include "report/terminal.hpp"

#include <fmt/format.h>

#include "judge/growth.hpp"
#include "judge/sequential_test.hpp"
#include "model/stack_text.hpp"
#include "report/differences.hpp"
#include "report/run_table.hpp"
#include "report/summary.hpp"
#include "report/warnings.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

template <class Case>
Strings reason_of(const Case& judged) {
  if (judged.reason.empty()) return {};
  return {name_of(judged.verdict) + ": " + judged.reason};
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

/// `workload` is empty if the two sides have the same.
std::string side_line(const char* role, const std::string& workload, const MeasuredStack& side) {
  return fmt::format("{:<11}{}{}: {}", role, workload.empty() ? "" : workload + " on ",
                     shown_name(side.stack), side.environment.headline());
}

std::string phases_cell(const Phases& phases) {
  Strings parts;
  for (const auto& phase : phases) {
    parts.push_back(fmt::format("{} {} ({:.0f}%)", phase.name, format_milliseconds(phase.ms),
                                100 * phase.ms / total_ms(phases)));
  }
  return join(parts, ", ");
}

}  // namespace

std::string interval_cell(const Interval& ratio) {
  return format_ratio(ratio.low) + " to " + format_ratio(ratio.high);
}

std::string interval_cell(const ComparedCase& compared) {
  if (!compared.ratio) return "-";
  return compared.too_few_processes ? "too few processes" : interval_cell(*compared.ratio);
}

std::string ratio_cell(const Interval& ratio) {
  return fmt::format("{} ({})", format_ratio(ratio.estimate), interval_cell(ratio));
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
  std::vector<const RunCase*> gravest_first =
      mapped(result.cases, [](const auto& judged) { return &judged; });
  sort_descending(gravest_first, [](const auto* one) { return urgency_of(*one); });
  Remarks remarks;
  for (const RunCase* judged : gravest_first) remarks.add(judged->name(), reason_of(*judged));
  for (const auto& judged : result.cases) remarks.add(judged.name(), warnings_about(judged));
  Block phases;
  for (const auto& judged : is_short ? std::vector<RunCase>{} : result.cases) {
    if (const auto cell = phases_cell(judged.measurement.phases()); !cell.empty())
      phases.lines.push_back(fmt::format("{} by phase: {}", judged.name(), cell));
    if (const auto cell = notes_cell(judged.measurement); !cell.empty())
      remarks.add(judged.name(), {cell});
  }
  return '\n' + to_terminal({{"", {}, {}, remarks.lines() + warnings_about(result)}, phases});
}

std::string describe(const RunResult& result, Detail detail) {
  const bool is_short = detail == Detail::brief;
  return RunTable(is_short, detail).new_lines(result) + notes_below_table(result, is_short);
}

Strings comparison_headings(const Comparison& comparison) {
  const std::string figure = words_for(comparison.metric, comparison.candidate.environment);
  return {"case (" + figure + ")", ">base",      ">candidate", ">ratio",
          "95% interval",          ">processes", ">calls",     "verdict"};
}

Strings comparison_row(const Comparison& comparison, const ComparedCase& compared) {
  return {compared.name(),
          figure_cell(compared, compared.base, comparison.metric),
          figure_cell(compared, compared.candidate, comparison.metric),
          compared.ratio ? format_ratio(compared.ratio->estimate) : "-",
          interval_cell(compared),
          fmt::format("{}+{}", compared.base.samples.size(), compared.candidate.samples.size()),
          calls_cell(compared.candidate),
          name_of(compared.verdict)};
}

Block sides_block(const MeasuredStack& base, const MeasuredStack& candidate,
                  const std::pair<ComparedWorkload, ComparedWorkload>& workloads) {
  return {"",
          {},
          {},
          {side_line("base", workloads.first.name, base),
           side_line("candidate", workloads.second.name, candidate)}};
}

std::string describe(const Comparison& comparison, Detail detail) {
  Block table{"", comparison_headings(comparison)};
  Remarks remarks;
  for (const auto& compared : comparison.cases) {
    table.rows.push_back(comparison_row(comparison, compared));
    // The table has the intervals, and a replay has hundreds of rows.
    const bool is_in_table =
        compared.ratio && (compared.base.extent() == Extent::piece ||
                           (detail == Detail::brief && compared.cause == Cause::interval));
    if (!is_in_table) remarks.add(compared.name(), reason_of(compared));
    remarks.add(compared.name(), warnings_about(compared, detail));
  }
  const Strings warnings = remarks.lines() + warnings_about(comparison);
  const auto& differences = comparison.differences;
  if (detail == Detail::brief) {
    // The stacks' names or a note tell the commits, and other commits have other code.
    const bool has_commit = any_of(differences, [](const auto& row) { return row.key == "git"; });
    const Differences shown = filtered(differences, [&](const auto& row) {
      return !has_commit || (row.key != "git" && row.key != name_of(Fact::code));
    });
    table.text = shown.empty() ? "" : "differs: " + in_brief(shown);
    table.lines = warnings;
    return trim(to_terminal({table})) + '\n';
  }
  const bool both_loaded =
      !comparison.base.environment.facts.empty() && !comparison.candidate.environment.facts.empty();
  return to_terminal(
      {sides_block(comparison.base, comparison.candidate,
                   comparison.workloads.value_or(std::pair<ComparedWorkload, ComparedWorkload>{})),
       both_loaded ? differences_block(differences) : Block{},
       {"", {}, {}, warnings},
       table});
}

std::string describe(const std::vector<LimitChange>& changes) {
  Block table{"", {"case", ">measured", ">old limit", ">new limit", ""}};
  for (const auto& change : changes) {
    const LimitResult& limit = change.limit;
    const bool recorded = change.is_recorded();
    const std::string figure =
        limit.metric == Metric::wall ? "" : fmt::format(" ({})", words_for(limit.metric));
    const auto cell = [&](double value) {
      return change.is_roofline ? format_number(value) + "x roofline" : limit.format(value);
    };
    table.rows.push_back({change.case_name + figure, recorded ? cell(limit.measured.estimate) : "-",
                          change.old_limit ? cell(*change.old_limit) : "-",
                          recorded ? cell(limit.limit) : "-",
                          !recorded              ? "not recorded: " + why_not_recorded(change)
                          : change.is_slowdown() ? "a slowdown"
                          : change.machines > 1  ? fmt::format("from {} machines", change.machines)
                                                 : ""});
  }
  return to_terminal({table});
}

}  // namespace perfrepro
