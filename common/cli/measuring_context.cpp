#include "cli/measuring_context.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "model/files/result_file.hpp"
#include "model/files/threshold_owner.hpp"
#include "report/ctest_output.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "workloads/command/suite_files.hpp"

namespace perfrepro {

MeasuringContext::MeasuringContext(const CommandLine& command_line, const MeasuringOptions& given)
    : Context(command_line, given.project, given.device, given.packages),
      options(given),
      metric(given.metric.empty() ? std::nullopt
                                  : std::optional(parse_name<Metric>("metric", given.metric))),
      tolerance(given.tolerance_percent ? std::optional(*given.tolerance_percent / 100)
                                        : std::nullopt) {
  command_timeout_ = options.timeout;
  records_commit_ = true;
  log_level = options.is_verbose || is_in_dashboard() ? Detail::full : Detail::brief;
  const auto& [spec, name] = options.command;
  if (!spec.words.empty()) {
    command_ = workload_of_command(known_repros(), spec, name);
  } else if (!name.empty() || !spec.figures.empty() || !spec.steps.empty() ||
             spec.higher_is_better || spec.lower_is_better || !(spec.serve + spec.ready).empty()) {
    throw BadInput(
        "--name, --steps, --figure, --serve and their options are for a command, which follows "
        "`--`");
  }
}

bool MeasuringContext::names_workload(const Strings& operands) const {
  const Strings& words = options.command.spec.words;
  if (operands.empty() && words.empty()) return false;
  const fs::path first = operands.empty() ? words[0] : operands[0];
  const auto is_named = [&](const auto& repro) { return repro.name == workload_of(first); };
  if (!operands.empty() && !command_for_suite(first).empty()) return true;
  const auto is_file = [](const fs::path& path) {
    return Declaration::kind_of(path) != Declaration::Kind::repro && fs::exists(path) &&
           access(path.c_str(), X_OK) != 0;
  };
  return any_of(known_repros(), is_named) || is_file(first) || is_file(first.parent_path()) ||
         fs::exists(first / "CMakeLists.txt");
}

Strings MeasuringContext::with_command(Strings operands, std::size_t stacks) const {
  const Strings& words = options.command.spec.words;
  if (words.empty()) return operands;
  // `--` may also just end the options, as in `run -- conv2d`.
  const bool has_workload = names_workload(operands);
  if (operands.size() == stacks && (stacks > 0 || !has_workload)) {
    operands.insert(operands.begin(), kCommandOperand);
  } else if (has_workload && !find_program(words[0])) {
    operands += words;
  } else {
    throw BadInput(
        fmt::format("the command after `--` is the workload, so {} before it",
                    stacks == 0 ? "name no other" : "name two stacks, and nothing else,"));
  }
  return operands;
}

ThresholdStore MeasuringContext::thresholds(const Workloads& workloads, bool for_recording) const {
  std::vector<fs::path> folders = {options.thresholds};
  if (options.thresholds.empty()) {
    folders = {installation.thresholds};
    const fs::path built_in = installation.resources / "thresholds";
    if (fs::weakly_canonical(folders[0]) != built_in) folders.push_back(built_in);
  } else if (!fs::is_directory(folders[0]) && (!for_recording || fs::exists(folders[0]))) {
    throw BadInput(
        fmt::format("--thresholds needs a folder, and {} is not one", options.thresholds));
  }
  for (const auto& file : folder_entries(folders[0])) {
    if (std::error_code absent; fs::equivalent(file, options.json, absent))
      throw BadInput(fmt::format("{} holds thresholds, and would be overwritten", options.json));
  }
  ThresholdStore store(folders);
  Strings names = mapped(known_repros(), [](const auto& repro) { return repro.name; });
  for (const auto& workload : workloads) {
    add_once(names, workload.name());
    add_once(names, ascii_name(workload.name()));
  }
  store.require_known_workloads(names);
  return store;
}

MeasureOptions MeasuringContext::measure_options(const Workloads& workloads,
                                                 const StackResolver& resolver,
                                                 Device chosen) const {
  MeasureOptions measure = default_measure_options(workloads, resolver, chosen, options.workers);
  measure.timeout_seconds = options.timeout.value_or(measure.timeout_seconds);
  measure.effort = {options.budget, options.calls, error_rates()};
  return measure;
}

ErrorRates MeasuringContext::error_rates() const {
  return options.strict ? ErrorRates::strict() : ErrorRates{};
}

std::string MeasuringContext::save(const Json& result) const {
  std::string saved;
  if (!options.no_history)
    try_to_write("the result is not in the history", [&] { saved = keep_in_history(result); });
  if (write_requested_json(options.json, result)) return saved.empty() ? options.json : saved;
  if (!options.json.empty() && !saved.empty()) progress("the result is kept in " + saved);
  return saved;
}

int MeasuringContext::status(const std::vector<Verdict>& verdicts,
                             const Provenance& provenance) const {
  return provenance.interrupted ? kExitInterrupted : exit_status(verdicts, options.strict);
}

}  // namespace perfrepro
