#include "cli/context.hpp"

#include <fmt/format.h>

#include "matrix/install/requirements.hpp"
#include "matrix/installation.hpp"
#include "matrix/project_needs.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "workloads/python_launch.hpp"

namespace perfrepro {
namespace {

void add_needs_of_script(Declaration& declared) {
  const fs::path script = files_named_by(declared).front();
  if (std::error_code absent; script.extension() != ".py" || !fs::is_regular_file(script, absent))
    return;
  const ProjectNeeds needs = needs_of_script(script);
  for (const auto& package : needs.packages) add_once(declared.python_packages, package);
  if (!needs.python.empty()) add_once(declared.python_packages, "python" + needs.python);
}

Installation installation_for(const ProjectOptions& project, bool keeps_writes) {
  Installation installation = Installation::find(project.folder);
  if (!project.matrix.empty()) installation.matrix = project.matrix;
  installation.keeps_writes = keeps_writes;
  use_own_environment(installation);
  return installation;
}

/// `cuda` means the GPU that CTest's resource allocation gave this test, if it gave one.
std::optional<Device> device_for(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const std::string allotted = environment_variable("CTEST_RESOURCE_GROUP_0_GPUS");  // id:1,slots:1
  if (name != "cuda" || !starts_with(allotted, "id:")) return Device::parse(name);
  const Device device = Device::parse("cuda:" + split(allotted.substr(3), ',').at(0));
  progress(fmt::format("CTest gave this test GPU {}", device.gpu));
  return device;
}

/// Not an error: a stack that is installed and built already needs no writing.
void warn_if_cache_is_read_only() {
  try {
    require_writable(cache_folder() / "lock");
  } catch (const BadInput&) {
    progress(
        fmt::format("warning: the cache {} cannot be written, so nothing can be installed, built "
                    "or kept there{}",
                    cache_folder().string(), cure_if_in_cache(cache_folder())));
  }
}

}  // namespace

Context::Context(CommandLine command_line, const ProjectOptions& project,
                 const DeviceOptions& device_options, PackageOptions packages)
    : typed(std::move(command_line)),
      installation(installation_for(project, device_options.keeps_writes)),
      device(device_for(device_options.name)),
      project_(project),
      device_options_(device_options),
      packages_(std::move(packages)) {}

const std::vector<Declaration>& Context::known_repros() const {
  if (!known_repros_) known_repros_ = catalogue(installation);
  return *known_repros_;
}

Workloads Context::workloads(const Strings& names, const Strings& labels) const {
  if (command_ && !labels.empty()) throw BadInput("a command is measured alone: drop --label");
  Workloads selected = command_ && names == Strings{kCommandOperand}
                           ? Workloads{*command_}
                           : select_workloads(installation, known_repros(), names, labels);
  if (command_ && names == Strings{kCommandOperand})
    workload_command_ = command_->declaration.command->words;
  bool has_python = false;
  for (auto& workload : selected) {
    Declaration& declared = workload.declaration;
    if (auto& command = declared.command) {
      command->timeout_seconds = command_timeout_.value_or(command->timeout_seconds);
      command->check();
    } else if (!declared.takes_packages()) {
      continue;
    }
    has_python = true;
    add_needs_of_script(declared);
    for (const auto& package : packages_.with) add_once(declared.python_packages, package);
    for (const auto& file : packages_.requirements) add_once(declared.requirements, file);
    read_requirements(declared.python_packages, declared.requirements);  // fails before any install
  }
  if (records_commit_ && !selected.empty() && !revision_)
    revision_ = revision_of(work_tree_of(selected[0].declaration));
  if (!has_python && !(packages_.with.empty() && packages_.requirements.empty()))
    throw BadInput(
        "--with and --requirements are for a Python file or a command, and no workload is one");
  return selected;
}

Workload Context::single_workload(const std::string& name) const {
  const Workloads found = workloads({name});
  if (found.size() != 1)
    throw BadInput(fmt::format("{} holds several repros, where one is needed", name));
  return found.front();
}

StackResolver Context::resolver(const Workloads& workloads, const Strings& stacks) const {
  warn_if_cache_is_read_only();
  const Matrix matrix(installation.matrix);
  std::vector<StackSpec> specs;
  bool wants_gpu = false;
  bool names_revision = false;
  for (const auto& stack : stacks) {
    const StackSpec& spec = specs.emplace_back(matrix.parse(stack));
    wants_gpu = wants_gpu || spec.wants_gpu();
    names_revision = names_revision || !spec.value("git").empty();
  }
  StackResolver resolver(installation, device || wants_gpu ? device : preferred_device(workloads),
                         need_of_torch(workloads));
  const auto runs_python = [](const Workload& workload) {
    return workload.declaration.command || workload.declaration.takes_packages();
  };
  if (workloads.empty() || !all_of(workloads, runs_python)) return resolver;
  resolver.serve_python();
  const Declaration& declared = workloads[0].declaration;
  if (const fs::path work_tree = work_tree_of(declared); names_revision && !work_tree.empty())
    resolver.follow_revisions(ProjectLock::differing_among(specs, declared.folder, work_tree));
  return resolver;
}

MeasureOptions Context::default_measure_options(const Workloads& workloads,
                                                const StackResolver& resolver, Device chosen,
                                                int workers) const {
  MeasureOptions options{real_testbed(chosen, resolver.gpu(), workers)};
  options.threads =
      device_options_.threads > 0 ? device_options_.threads : preferred_threads(workloads);
  return options;
}

Invocation Context::invocation(const std::string& thresholds_folder) const {
  Invocation repeated{typed.program, {}, {}, log_level};
  const auto repeat = [](Strings& options, const char* name, const std::string& value) {
    if (!value.empty()) options += {name, value};
  };
  repeat(repeated.options, "--project", project_.folder);
  repeat(repeated.options, "--matrix", project_.matrix);
  repeat(repeated.options, "--device", device_options_.name);
  repeat(repeated.options, "--threads",
         device_options_.threads > 0 ? std::to_string(device_options_.threads) : "");
  if (installation.keeps_writes) repeated.options.emplace_back("--keep-writes");
  for (const auto& package : packages_.with) repeat(repeated.options, "--with", package);
  for (const auto& file : packages_.requirements) repeat(repeated.options, "--requirements", file);
  repeat(repeated.thresholds_options, "--thresholds", thresholds_folder);
  return repeated;
}

void Context::stamp(Provenance& provenance) const {
  provenance.command = typed.arguments;
  provenance.workload_command = workload_command_;
  provenance.commit = revision_.value_or(Revision{}).commit;
  provenance.is_dirty = revision_.value_or(Revision{}).is_dirty;
  provenance.started = started_;
  provenance.seconds = elapsed_.seconds();
}

Stack provide_stack(const StackResolver& resolver, const StackPlan& plan) {
  for (const auto& note : plan.notes) progress(plan.spec.text + ": " + note);
  return resolver.provide(plan);
}

std::vector<Stack> provide_together(const StackResolver& resolver, const Strings& names) {
  return mapped(resolver.plan_together(names),
                [&](const auto& plan) { return provide_stack(resolver, plan); });
}

}  // namespace perfrepro
