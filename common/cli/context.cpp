#include "cli/context.hpp"

#include <fmt/format.h>

#include "matrix/install/requirements.hpp"
#include "model/files/history.hpp"
#include "report/ctest_output.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

Installation installation_for(const Arguments& arguments) {
  Installation installation = Installation::find(arguments.project);
  if (!arguments.matrix.empty()) installation.matrix = arguments.matrix;
  return installation;
}

/// `cuda` means the GPU that CTest's resource allocation gave this test, if it gave one.
std::optional<Device> device_for(const Arguments& arguments) {
  if (arguments.device.empty()) return std::nullopt;
  const std::string allotted = environment_variable("CTEST_RESOURCE_GROUP_0_GPUS");  // id:1,slots:1
  if (arguments.device != "cuda" || !starts_with(allotted, "id:"))
    return Device::parse(arguments.device);
  const Device device = Device::parse("cuda:" + split(allotted.substr(3), ',').at(0));
  progress(fmt::format("CTest gave this test GPU {}", device.gpu));
  return device;
}

}  // namespace

Context::Context(Arguments parsed)
    : arguments(std::move(parsed)),
      installation(installation_for(arguments)),
      device(device_for(arguments)),
      metric(arguments.metric.empty() ? std::nullopt
                                      : std::optional(parse_metric(arguments.metric))),
      tolerance(arguments.tolerance_percent ? std::optional(*arguments.tolerance_percent / 100)
                                            : std::nullopt) {
  if (!arguments.json.empty()) require_writable(arguments.json);
}

const std::vector<Declaration>& Context::known_repros() const {
  if (!known_repros_) known_repros_ = catalogue(installation);
  return *known_repros_;
}

Workloads Context::workloads(const Strings& names) const {
  Workloads selected = select_workloads(installation, known_repros(), names, arguments.labels);
  bool has_python = false;
  for (auto& workload : selected) {
    Declaration& declared = workload.declaration;
    if (declared.kind() != Declaration::Kind::python) continue;
    has_python = true;
    for (const auto& package : arguments.with) add_once(declared.python_packages, package);
    for (const auto& file : arguments.requirements) add_once(declared.requirements, file);
    read_requirements(declared.python_packages, declared.requirements);  // fails before any install
  }
  if (!has_python && !(arguments.with.empty() && arguments.requirements.empty()))
    throw BadInput("--with and --requirements are for a Python file, and no workload is one");
  return selected;
}

Workload Context::single_workload(const std::string& name) const {
  const Workloads found = workloads({name});
  if (found.size() != 1)
    throw BadInput(fmt::format("{} holds several repros, where one is needed", name));
  return found.front();
}

StackResolver Context::resolver(const Workloads& workloads, const Strings& stacks) const {
  const Matrix matrix(installation.matrix);
  bool wants_gpu = false;
  for (const auto& stack : stacks) wants_gpu = matrix.parse(stack).wants_gpu() || wants_gpu;
  StackResolver made(installation, device || wants_gpu ? device : preferred_device(workloads));
  if (arguments.force) made.ignore_gpu();
  return made;
}

ThresholdStore Context::thresholds(const Workloads& workloads, bool for_recording) const {
  std::vector<fs::path> folders = {arguments.thresholds};
  if (arguments.thresholds.empty()) {
    folders = {installation.thresholds};
    const fs::path built_in = installation.resources / "thresholds";
    if (fs::weakly_canonical(folders[0]) != built_in) folders.push_back(built_in);
  } else if (!fs::is_directory(folders[0]) && (!for_recording || fs::exists(folders[0]))) {
    throw BadInput(
        fmt::format("--thresholds needs a folder, and {} is not one", arguments.thresholds));
  }
  ThresholdStore store(folders);
  Strings names;
  for (const auto& repro : known_repros()) names.push_back(repro.name);
  for (const auto& workload : workloads) add_once(names, workload.name());
  store.require_known_workloads(names);
  return store;
}

MeasureOptions Context::measure_options(const Workloads& workloads, const StackResolver& resolver,
                                        Device chosen) const {
  MeasureOptions options;
  options.threads = arguments.threads > 0 ? arguments.threads : preferred_threads(workloads);
  options.timeout_seconds = arguments.timeout.value_or(options.timeout_seconds);
  options.budget_seconds = arguments.budget;
  options.compiles_anew = metric == Metric::first_call;
  options.workers = most_workers(chosen, resolver.gpu());
  return options;
}

Invocation Context::invocation() const {
  Invocation typed{arguments.program, {}, {}};
  const auto repeat = [](Strings& options, const char* name, const std::string& value) {
    if (!value.empty()) options.insert(options.end(), {name, value});
  };
  repeat(typed.options, "--project", arguments.project);
  repeat(typed.options, "--matrix", arguments.matrix);
  repeat(typed.options, "--device", arguments.device);
  repeat(typed.options, "--threads",
         arguments.threads > 0 ? std::to_string(arguments.threads) : "");
  for (const auto& package : arguments.with) repeat(typed.options, "--with", package);
  for (const auto& file : arguments.requirements) repeat(typed.options, "--requirements", file);
  repeat(typed.thresholds_options, "--thresholds", arguments.thresholds);
  return typed;
}

void Context::stamp(Provenance& provenance) const {
  provenance.command = arguments.all;
  provenance.started = started_;
  provenance.seconds = elapsed_.seconds();
}

std::string Context::save(const Json& result) const {
  std::string saved;
  try {
    if (!arguments.no_history) saved = keep_in_history(result);
  } catch (const BadInput& error) {
    progress(std::string("the result is not in the history: ") + error.what());
  }
  if (arguments.json.empty()) return saved;
  write_json_file(arguments.json, result);
  return saved.empty() ? arguments.json : saved;
}

int Context::status(const std::vector<Verdict>& verdicts, const Provenance& provenance) const {
  return provenance.interrupted ? kExitInterrupted : exit_status(verdicts, arguments.strict);
}

void print(const std::string& text) {
  std::fputs((is_in_dashboard() ? without_ctest_tags(text) : printable(text)).c_str(), stdout);
  std::fflush(stdout);
}

void print_for_ctest(const std::string& tags) {
  if (is_in_dashboard()) std::fputs(tags.c_str(), stdout);
}

}  // namespace perfrepro
