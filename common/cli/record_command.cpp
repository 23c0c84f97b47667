#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "report/document.hpp"
#include "report/reasons.hpp"
#include "report/summary.hpp"
#include "report/terminal.hpp"
#include "report/warnings.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

struct RecordArguments {
  SelectionOptions selection;
  MeasuringOptions measuring;
  int processes = 0;
  std::string from;
  std::string reason;
  bool local = false;
  std::string relative_to;
  std::optional<double> fixed_below;
  bool exception = false;
  bool roofline = false;

  void declare(OptionList& list) {
    selection.declare(list);
    measuring.declare(list, "The margin of the new limits");
    measuring.command.declare(list);
    list.count("--processes", processes, "Measure in this many (default 5)");
    list.text("--from", "RESULT", from, "Take figures that were already measured");
    list.text("--reason", "TEXT", reason, "Why a slowdown is accepted; it is kept");
    list.flag("--local", local, "Replace the local baseline, outside the thresholds folder");
    list.text("--relative-to", "CASE", relative_to, "Store a portable ratio to this case");
    list.flag("--roofline", roofline,
              "Store a multiple of the roofline, which holds on any machine");
    list.number("--fixed-below", "FIGURE", fixed_below,
                "Mark a known slowdown that is fixed under this ratio, ms or MiB");
    list.flag("--exception", exception, "Store a known slowdown of this stack alone");
  }
};

constexpr int kRecordingProcesses = 5;

struct Figures {
  RunResult result;
  Strings cases;
  /// A file that holds the result, if there is one.
  std::string file;
};

RecordRequest record_request(const MeasuringContext& context, const RecordArguments& arguments) {
  if ((arguments.exception || arguments.fixed_below) && trim(arguments.reason).empty()) {
    throw BadInput("a known slowdown needs --reason");
  }
  if (arguments.exception && arguments.fixed_below) {
    throw BadInput("--exception is for one stack and --fixed-below for all: give one of them");
  }
  if (arguments.local && !arguments.relative_to.empty()) {
    throw BadInput("a ratio is portable, so --relative-to does not go with --local");
  }
  if (arguments.roofline && (arguments.local || !arguments.relative_to.empty() ||
                             context.metric.value_or(Metric::wall) != Metric::wall)) {
    throw BadInput(
        "a roofline limit is portable and on wall time, so --roofline does not go with --local, "
        "--relative-to or another --metric");
  }
  return {context.metric.value_or(Metric::wall),
          context.tolerance,
          arguments.relative_to,
          arguments.fixed_below,
          arguments.exception,
          trim(arguments.reason),
          arguments.local,
          {},
          arguments.roofline};
}

Figures saved_figures(const RecordArguments& arguments) {
  const JsonNode file = load_result_file(arguments.from);
  Figures figures{{}, {}, arguments.from};
  if (result_kind(file) == "compare") {
    const Comparison comparison = read_as<Comparison>(file);
    figures.result.provenance = comparison.provenance;
    figures.result.measured = comparison.candidate;
    figures.result.workload_files = comparison.workload_files;
    for (const auto& compared : comparison.cases)
      figures.result.cases.push_back({compared.candidate});
  } else {
    figures.result = read_as<RunResult>(file);
  }
  Strings names;
  const Strings& wanted = arguments.selection.workloads;
  for (const auto& judged : figures.result.cases) {
    const std::string workload = workload_of(judged.name());
    add_once(names, workload);
    add_once(names, judged.name());
    if (wanted.empty() || contains(wanted, judged.name()) || contains(wanted, workload)) {
      figures.cases.push_back(judged.name());
    }
  }
  for (const auto& name : wanted) {
    if (!contains(names, name))
      throw BadInput(figures.file + ": " + unknown_name("case", name, names));
  }
  return figures;
}

Figures measured_figures(const MeasuringContext& context, const RecordArguments& arguments,
                         Workloads workloads, const ThresholdStore& store) {
  const Workloads asked = workloads;
  for (auto& workload : workloads) {
    const bool lacks_other =
        !workload.cases.empty() && workload_of(arguments.relative_to) == workload.name();
    if (lacks_other) add_once(workload.cases, arguments.relative_to);
  }
  RunOptions options;
  options.metric = context.metric;
  options.fewest_processes = arguments.processes > 0 ? arguments.processes : kRecordingProcesses;
  options.until_decided = false;
  options.with_device_times =
      !arguments.local && !arguments.roofline && arguments.relative_to.empty();
  options.counts_work = arguments.roofline;
  Figures figures{
      measure_workloads(context, arguments.selection.stack, workloads, store, options), {}, {}};
  put_into_words(figures.result);
  figures.file = context.save(to_json(figures.result));
  // Cases that were measured only because a ratio refers to them keep their limits.
  for (const auto& judged : figures.result.cases) {
    for (const auto& workload : asked) {
      const bool is_asked = workload.cases.empty() || contains(workload.cases, judged.name());
      if (workload.name() == workload_of(judged.name()) && is_asked)
        figures.cases.push_back(judged.name());
    }
  }
  return figures;
}

void require_usable_ratio(const Figures& figures, const std::string& relative_to) {
  if (relative_to.empty()) return;
  Strings names = mapped(figures.result.cases, [](const auto& judged) { return judged.name(); });
  if (!contains(names, relative_to)) throw BadInput(unknown_name("case", relative_to, names));
  for (const auto& name : figures.cases) {
    if (workload_of(name) == workload_of(relative_to)) continue;
    throw BadInput(fmt::format("{} and {} are not cases of one repro", name, relative_to));
  }
}

std::string how_to_reuse(const Figures& figures) {
  if (figures.file.empty()) return {};
  return fmt::format(" (--from {} uses these figures again)", shell_line({figures.file}));
}

std::size_t count_slowdowns(const std::vector<LimitChange>& changes) {
  return count_if(changes, std::mem_fn(&LimitChange::is_slowdown));
}

std::size_t count_recorded(const std::vector<LimitChange>& changes) {
  return count_if(changes, std::mem_fn(&LimitChange::is_recorded));
}

/// About the cases that were asked for, and about the whole result.
void print_warnings(const Figures& figures) {
  Remarks remarks;
  for (const auto& judged : figures.result.cases) {
    if (contains(figures.cases, judged.name())) remarks.add(judged.name(), warnings_about(judged));
  }
  for (const auto& line : remarks.lines()) print(hanging("warning: " + line) + '\n');
  for (const auto& line : warnings_about(figures.result)) print(hanging(line) + '\n');
}

int status_of_measuring(const Figures& figures) {
  std::vector<Verdict> verdicts;
  for (const auto& judged : figures.result.cases) {
    if (!contains(figures.cases, judged.name())) continue;
    verdicts.push_back(judged.measurement.fault ? judged.measurement.fault->verdict
                                                : Verdict::pass);
  }
  return exit_status(verdicts, /*strict=*/false);
}

struct Stored {
  std::vector<LimitChange> changes;
  Strings files;
};

/// Each number of threads has its own file. None is written if one of its slowdowns lacks a reason.
Stored update_files(const Figures& figures, const ThresholdStore& store, RecordRequest request,
                    bool is_dry_run) {
  Stored stored;
  for (const RunResult& part : figures.result.split_by_threads()) {
    const Environment& environment = part.measured.environment;
    const bool is_portable = request.is_roofline || !request.relative_to.empty();
    const fs::path file = request.is_local ? store.baseline_file(environment)
                          : is_portable    ? store.portable_file()
                                           : store.hardware_file(environment);
    request.folder = fs::weakly_canonical(fs::absolute(file).parent_path());
    std::vector<LimitChange> changes;
    update_thresholds(file, part, [&](Thresholds& own) {
      changes = record_limits(own, part, figures.cases, request);
      throw_if_interrupted();
      return !is_dry_run && count_recorded(changes) > 0 &&
             (count_slowdowns(changes) == 0 || !request.reason.empty());
    });
    if (count_recorded(changes) > 0) add_once(stored.files, file.string());
    stored.changes += changes;
  }
  return stored;
}

int store_figures(const Figures& figures, const ThresholdStore& store,
                  const RecordRequest& request) {
  Stored stored;
  const auto& changes = stored.changes;
  const auto lacks_reason = [&] { return count_slowdowns(changes) > 0 && request.reason.empty(); };
  // Nothing is printed under the lock: a slow reader would hold up every other recording.
  const bool is_written = try_to_write_requested("nothing was stored" + how_to_reuse(figures), [&] {
    stored = update_files(figures, store, request, /*is_dry_run=*/true);
    if (!lacks_reason()) stored = update_files(figures, store, request, /*is_dry_run=*/false);
  });
  const int status = status_of_measuring(figures);
  if (!is_written) {
    print(describe(figures.result));
    return status;
  }
  print(fmt::format("{}: {}\n\n{}", figures.result.measured.stack,
                    figures.result.measured.environment.headline(), describe(changes)));
  print_warnings(figures);
  if (lacks_reason()) {
    throw BadInput(fmt::format("nothing was stored: accepting {} needs --reason TEXT{}",
                               counted(count_slowdowns(changes), "slowdown"),
                               how_to_reuse(figures)));
  }
  if (count_recorded(changes) == 0) {
    print("nothing was stored\n");
    return status == 0 ? kExitCannotMeasure : status;
  }
  print(fmt::format("stored {} in {}\n", counted(count_recorded(changes), "limit"),
                    join(stored.files, " and ")));
  return status;
}

int record_command(const CommandLine& typed, const RecordArguments& arguments) {
  const MeasuringContext context(typed, arguments.measuring);
  const RecordRequest request = record_request(context, arguments);
  const bool measures = arguments.from.empty();
  const Workloads workloads =
      measures ? context.workloads(context.with_command(arguments.selection.workloads, 0),
                                   arguments.selection.labels)
               : Workloads{};
  const ThresholdStore store = context.thresholds(workloads, /*for_recording=*/true);
  if (!arguments.local) require_writable(store.portable_file());

  const Figures figures =
      measures ? measured_figures(context, arguments, workloads, store) : saved_figures(arguments);
  if (measures && figures.result.provenance.interrupted) {
    print(fmt::format("interrupted: no threshold was changed{}\n",
                      figures.file.empty() ? "" : ", and what was measured is in " + figures.file));
    return kExitInterrupted;
  }
  if (figures.result.measured.environment.fact(Fact::hardware).empty()) {
    print(summarize(figures.result) + '\n');
    const int status = exit_status(verdicts_of(figures.result), /*strict=*/false);
    return status == 0 ? kExitCannotMeasure : status;
  }
  require_usable_ratio(figures, request.relative_to);
  return store_figures(figures, store, request);
}

}  // namespace

Subcommand record_subcommand() {
  return subcommand("record", "Measure, and store thresholds", record_command);
}

}  // namespace perfrepro
