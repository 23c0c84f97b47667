#include "cli/measuring_context.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "model/files/history.hpp"
#include "model/files/threshold_owner.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

MeasuringContext::MeasuringContext(const CommandLine& command_line, const MeasuringOptions& given)
    : Context(command_line, given.project, given.device, given.packages),
      options(given),
      metric(given.metric.empty() ? std::nullopt : std::optional(parse_metric(given.metric))),
      tolerance(given.tolerance_percent ? std::optional(*given.tolerance_percent / 100)
                                        : std::nullopt) {
  if (!options.json.empty()) require_writable(options.json);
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
  ThresholdStore store(folders);
  Strings names;
  for (const auto& repro : known_repros()) names.push_back(repro.name);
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
  measure.effort = {options.budget, options.calls};
  return measure;
}

std::string MeasuringContext::save(const Json& result) const {
  std::string saved;
  if (!options.no_history)
    try_to_write("the result is not in the history", [&] { saved = keep_in_history(result); });
  if (options.json.empty()) return saved;
  if (try_to_write_requested("--json was not written",
                             [&] { write_json_file(options.json, result); }))
    return saved.empty() ? options.json : saved;
  if (!saved.empty()) progress("the result is kept in " + saved);
  return saved;
}

int MeasuringContext::status(const std::vector<Verdict>& verdicts,
                             const Provenance& provenance) const {
  return provenance.interrupted ? kExitInterrupted : exit_status(verdicts, options.strict);
}

}  // namespace perfrepro
