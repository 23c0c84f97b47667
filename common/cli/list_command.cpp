#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "matrix/build_tools.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "report/document.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

struct ListArguments {
  SelectionOptions selection;
  ProjectOptions project;
  DeviceOptions device;
  PackageOptions packages;
  std::string json;

  void declare(OptionList& list) {
    selection.declare(list, "Default: every repro");
    project.declare(list);
    device.declare(list);
    declare_json(list, json);
    packages.declare(list);
  }
};

/// Cases are known only to a built repro. Listing builds if it must, but installs no torch.
std::vector<Side> sides_to_list(const Context& context, const Workloads& workloads,
                                const std::string& stack) {
  const StackResolver resolver = context.resolver({}, {stack});
  std::vector<Side> sides;
  const auto fault = fault_of([&] {
    const StackPlan plan = resolver.plan(stack);
    if (!plan.is_on_disk()) {
      throw CannotRunHere(stack == kCurrentStack
                              ? "no LibTorch is installed yet; `perfrepro build` installs one"
                              : fmt::format("the stack is not installed yet; `{}` installs it",
                                            shell_line({"perfrepro", "stacks", "install", stack})));
    }
    sides = prepare_workloads(context.installation, resolver.provide(plan), workloads,
                              {/*for_any_device=*/true, 0, Purpose::listing});
  });
  if (fault) sides.resize(workloads.size());
  for (auto& side : sides) {
    if (fault) side.subject.fault = {Verdict::skipped, fault->reason};
  }
  return sides;
}

int list_command(const CommandLine& typed, const ListArguments& arguments) {
  const Context context(typed, arguments.project, arguments.device, arguments.packages);
  const SelectionOptions& selection = arguments.selection;
  Workloads workloads = context.workloads(selection.workloads, selection.labels);
  if (selection.workloads.empty() && selection.labels.empty()) {
    workloads.clear();
    for (const auto& repro : context.known_repros()) workloads.push_back({repro});
  }
  Json repros = Json::array();
  bool has_failed = false;
  StringMap first_with_reason;
  const std::vector<Side> sides = sides_to_list(context, workloads, selection.stack);
  for (std::size_t index = 0; index < sides.size(); ++index) {
    const Declaration& repro = workloads[index].declaration;
    const Subject& subject = sides[index].subject;
    print(fmt::format("{} [{}]{}{}\n", repro.name, join(repro.labels, ", "),
                      repro.summary.empty() ? "" : ": ", repro.summary));
    Json cases = Json::array();
    for (const auto& name : subject.all_cases()) {
      Strings devices;
      if (contains(subject.cpu_cases, name) && repro.device != "cuda") devices.emplace_back("cpu");
      if (contains(subject.gpu_cases, name)) devices.emplace_back("cuda");
      print(fmt::format("  {}{}\n", name, devices.size() == 1 ? " (" + devices[0] + " only)" : ""));
      cases.push_back({{"name", name}, {"devices", devices}});
    }
    if (subject.fault) {
      const std::string& reason = subject.fault->reason;
      const auto [first, is_new] = first_with_reason.emplace(reason, repro.name);
      print(is_new ? "  its cases are not known: " + hanging(reason) + '\n'
                   : "  its cases are not known, as for " + first->second + '\n');
    }
    // A wheel's user need not have a compiler, and can still look at what there is.
    const bool lacks_tools = repro.kind() == Declaration::Kind::repro &&
                             !missing_build_tools(context.installation).empty();
    if (subject.fault && subject.fault->verdict == Verdict::error && !lacks_tools)
      has_failed = true;
    repros.push_back({{"name", repro.name},
                      {"labels", repro.labels},
                      {"summary", repro.summary},
                      {"min_torch", repro.min_torch},
                      {"cases", cases}});
  }
  if (!arguments.json.empty()) {
    write_result_file(arguments.json,
                      {{"format", kResultFormat}, {"kind", "list"}, {"repros", repros}});
  }
  return has_failed ? kExitCannotMeasure : 0;
}

}  // namespace

Subcommand list_subcommand() {
  return subcommand("list", "Show the repros and their cases, which builds them", list_command);
}

}  // namespace perfrepro
