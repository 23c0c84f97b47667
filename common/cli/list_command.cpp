#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "model/files/result_json.hpp"
#include "report/table.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// Cases are known only to a built repro. Listing builds if it must, but installs nothing.
std::vector<Program> programs_to_list(const Context& context, const Workloads& workloads) {
  const StackResolver resolver = context.resolver({}, {context.arguments.stack});
  std::string why_not = "no LibTorch is installed yet; `perfrepro build` installs one";
  try {
    const StackPlan plan = resolver.plan(context.arguments.stack);
    if (plan.is_on_disk()) {
      return prepare_programs(context.installation, resolver.provide(plan), workloads,
                              /*for_any_device=*/true);
    }
  } catch (const CannotRunHere& error) {
    why_not = error.what();
  } catch (const CannotMeasure& error) {
    why_not = error.what();
  }
  std::vector<Program> programs;
  for (const auto& workload : workloads) {
    programs.push_back({workload});
    programs.back().fault = {Verdict::skipped, why_not};
  }
  return programs;
}

}  // namespace

int list_command(const Context& context) {
  Workloads workloads = context.workloads(context.arguments.operands);
  if (context.arguments.operands.empty() && context.arguments.labels.empty()) {
    workloads.clear();
    for (const auto& repro : context.known_repros()) workloads.push_back({repro});
  }
  Json repros = Json::array();
  for (const auto& program : programs_to_list(context, workloads)) {
    const Declaration& repro = program.workload.declaration;
    print(fmt::format("{} [{}]{}{}\n", repro.name, join(repro.labels, ", "),
                      repro.summary.empty() ? "" : ": ", repro.summary));
    Json cases = Json::array();
    for (const auto& name : program.all_cases()) {
      Strings devices;
      if (contains(program.cpu_cases, name) && repro.device != "cuda") devices.emplace_back("cpu");
      if (contains(program.gpu_cases, name)) devices.emplace_back("cuda");
      print(fmt::format("  {}{}\n", name, devices.size() == 1 ? " (" + devices[0] + " only)" : ""));
      cases.push_back({{"name", name}, {"devices", devices}});
    }
    if (program.fault)
      print("  its cases are not known: " + first_line(program.fault->reason) + '\n');
    repros.push_back({{"name", repro.name},
                      {"labels", repro.labels},
                      {"summary", repro.summary},
                      {"min_torch", repro.min_torch},
                      {"cases", cases}});
  }
  if (!context.arguments.json.empty()) {
    write_json_file(context.arguments.json,
                    {{"format", kResultFormat}, {"kind", "list"}, {"repros", repros}});
  }
  return 0;
}

}  // namespace perfrepro
