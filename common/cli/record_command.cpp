#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "report/summary.hpp"
#include "report/terminal.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

constexpr int kRecordingProcesses = 5;

struct Figures {
  RunResult result;
  Strings cases;
  /// A file that holds the result, if there is one.
  std::string file;
};

RecordRequest record_request(const Context& context) {
  const Arguments& arguments = context.arguments;
  if ((arguments.exception || arguments.fixed_below) && trim(arguments.reason).empty()) {
    throw BadInput("a known slowdown needs --reason");
  }
  if (arguments.exception && arguments.fixed_below) {
    throw BadInput("--exception is for one stack and --fixed-below for all: give one of them");
  }
  if (arguments.local && !arguments.relative_to.empty()) {
    throw BadInput("a ratio is portable, so --relative-to does not go with --local");
  }
  return {context.metric.value_or(Metric::wall),
          context.tolerance,
          arguments.relative_to,
          arguments.fixed_below,
          arguments.exception,
          trim(arguments.reason),
          arguments.local};
}

Figures saved_figures(const Context& context) {
  const JsonNode file = JsonNode::load(context.arguments.from);
  Figures figures{{}, {}, context.arguments.from};
  if (result_kind(file) == "compare") {
    const Comparison comparison = read_comparison(file);
    figures.result.provenance = comparison.provenance;
    figures.result.measured = comparison.candidate;
    figures.result.workload_files = comparison.workload_files;
    for (const auto& compared : comparison.cases)
      figures.result.cases.push_back({compared.candidate});
  } else {
    figures.result = read_run_result(file);
  }
  Strings names;
  const Strings& wanted = context.arguments.operands;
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

Figures measured_figures(const Context& context, Workloads workloads, const ThresholdStore& store) {
  const Arguments& arguments = context.arguments;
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
  options.with_device_times = !arguments.local && arguments.relative_to.empty();
  Figures figures{measure_workloads(context, workloads, store, options), {}, {}};
  figures.result.summary = summarize(figures.result);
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
  Strings names;
  for (const auto& judged : figures.result.cases) names.push_back(judged.name());
  if (!contains(names, relative_to)) throw BadInput(unknown_name("case", relative_to, names));
  for (const auto& name : figures.cases) {
    if (workload_of(name) == workload_of(relative_to)) continue;
    throw BadInput(fmt::format("{} and {} are not cases of one repro", name, relative_to));
  }
}

int store_figures(const Context& context, const Figures& figures, const ThresholdStore& store,
                  const RecordRequest& request) {
  const Environment& environment = figures.result.measured.environment;
  const fs::path file = context.arguments.local       ? store.baseline_file(environment)
                        : request.relative_to.empty() ? store.hardware_file(environment)
                                                      : store.portable_file();
  const FileLock lock(
      cache_folder() / "locks" / short_hash(fs::weakly_canonical(fs::absolute(file)).string()),
      "recording");
  Thresholds thresholds = fs::exists(file) ? read_thresholds(file) : Thresholds{};
  const auto changes = record_limits(thresholds, figures.result, figures.cases, request);
  print(fmt::format("{}: {}\n\n{}", figures.result.measured.stack, environment.headline(),
                    describe(changes)));

  std::size_t stored = 0;
  std::size_t slowdowns = 0;
  std::vector<Verdict> verdicts;
  for (const auto& change : changes) {
    stored += change.left_out.empty() ? 1 : 0;
    slowdowns += change.is_slowdown() ? 1 : 0;
  }
  for (const auto& judged : figures.result.cases) {
    if (!contains(figures.cases, judged.name())) continue;
    verdicts.push_back(judged.measurement.fault ? judged.measurement.fault->verdict
                                                : Verdict::pass);
    for (const auto& sign : judged.measurement.disturbances()) {
      print(fmt::format("warning: {} was disturbed: {}\n", judged.name(), sign));
    }
  }
  if (slowdowns > 0 && request.reason.empty()) {
    throw BadInput(fmt::format(
        "nothing was stored: accepting {} needs --reason TEXT{}", counted(slowdowns, "slowdown"),
        figures.file.empty()
            ? ""
            : fmt::format(" (--from {} uses these figures again)", shell_line({figures.file}))));
  }
  const int status = exit_status(verdicts, /*strict=*/false);
  if (stored == 0) {
    print("nothing was stored\n");
    return status == 0 ? kExitCannotMeasure : status;
  }
  throw_if_interrupted();
  write_thresholds(file, thresholds);
  print(fmt::format("stored {} in {}\n", counted(stored, "limit"), file.string()));
  return status;
}

}  // namespace

int record_command(const Context& context) {
  const RecordRequest request = record_request(context);
  const bool measures = context.arguments.from.empty();
  const Workloads workloads =
      measures ? context.workloads(context.arguments.operands) : Workloads{};
  const ThresholdStore store = context.thresholds(workloads, /*for_recording=*/true);
  if (!context.arguments.local) require_writable(store.portable_file());

  const Figures figures =
      measures ? measured_figures(context, workloads, store) : saved_figures(context);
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
  return store_figures(context, figures, store, request);
}

}  // namespace perfrepro
