#include <fmt/format.h>

#include "cli/commands.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct BuildArguments {
  SelectionOptions selection;
  ProjectOptions project;
  DeviceOptions device;
  PackageOptions packages;
  bool force = false;
  std::string link_into;

  void declare(OptionList& list) {
    selection.declare(list);
    project.declare(list);
    device.declare(list);
    packages.declare(list);
    list.flag("--force", force, kForceHelp);
    list.text("--link-into", "DIR", link_into, "Put a link to each program here");
  }
};

int build_command(const CommandLine& typed, const BuildArguments& arguments) {
  const Context context(typed, arguments.project, arguments.device, arguments.packages);
  const SelectionOptions& selection = arguments.selection;
  const Workloads workloads = context.workloads(selection.workloads, selection.labels);
  StackResolver resolver = context.resolver({}, {selection.stack});
  if (arguments.force) resolver.ignore_gpu();
  std::optional<Stack> stack;
  try {
    stack = provide_stack(resolver, resolver.plan(selection.stack));
  } catch (const CannotRunHere& error) {
    // Not a failure: a matrix is built as a whole on machines that can run only part of it.
    print(fmt::format("{} is skipped: {}\n", selection.stack, error.what()));
    return 0;
  }
  int status = 0;
  for (const auto& [subject, sampler] : prepare_workloads(
           context.installation, *stack, workloads, {arguments.force, 0, Purpose::building})) {
    if (subject.fault) {
      progress(fmt::format("{}: {}: {}", subject.workload, name_of(subject.fault->verdict),
                           subject.fault->reason));
      if (subject.fault->verdict == Verdict::error) status = kExitCannotMeasure;
      continue;
    }
    // A Python file or a replay file has no program of its own.
    if (subject.executable.empty()) continue;
    fs::path shown = subject.executable;
    if (!arguments.link_into.empty()) {
      shown = fs::path(arguments.link_into) / subject.executable.filename();
      fs::create_directories(shown.parent_path());
      if (fs::is_symlink(shown)) fs::remove(shown);
      fs::create_symlink(subject.executable, shown);
    }
    print(shown.string() + '\n');
  }
  return status;
}

}  // namespace

Subcommand build_subcommand() {
  return subcommand("build", "Build repros for a stack, and print their programs", build_command);
}

}  // namespace perfrepro
