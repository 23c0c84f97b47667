#include "workloads/program.hpp"

#include <fmt/format.h>

#include "measure/worker_process.hpp"
#include "model/protocol.hpp"
#include "support/errors.hpp"
#include "workloads/own_workloads.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

std::optional<Fault> why_not_built(const Declaration& repro, const Stack& stack,
                                   bool for_any_device) {
  if (Version(stack.libtorch.version) < Version(repro.min_torch)) {
    return Fault{Verdict::skipped, fmt::format("needs LibTorch {} or later, and this is {}",
                                               repro.min_torch, stack.libtorch.version)};
  }
  if (repro.device == "cuda" && !stack.device.is_gpu() && !for_any_device) {
    return Fault{Verdict::skipped, "needs a GPU"};
  }
  return std::nullopt;
}

/// Loading LibTorch takes most of a second, so the answer is kept beside the program.
JsonNode ask_for_cases(const Program& program) {
  const fs::path kept = program.executable.string() + ".cases.json";
  std::error_code missing;
  if (fs::last_write_time(kept, missing) > fs::last_write_time(program.executable)) {
    return JsonNode::load(kept);
  }
  JsonNode cases = list_cases(program.command);
  write_json_file(kept, cases.raw());
  return cases;
}

/// What is compiled for a workload: its own sources, or the replay program.
std::optional<Declaration> what_to_build(const Installation& installation,
                                         const Declaration& declared) {
  if (declared.kind() == Declaration::Kind::python) return std::nullopt;
  if (declared.kind() == Declaration::Kind::repro) return declared;
  return declarations_in(installation, {installation.resources / "common/harness/replay"}).at(0);
}

void prepare_built(Program& program, const BuiltRepro& built, const Stack& stack) {
  if (!built.failure.empty()) throw CannotMeasure(built.failure);
  program.command = {{built.program, kWorkerFlag}, stack.environment()};
  if (program.workload.declaration.kind() == Declaration::Kind::replay)
    return prepare_replay(program);
  program.executable = built.program;
  const JsonNode cases = ask_for_cases(program);
  program.cpu_cases = cases.texts_of("cpu");
  program.gpu_cases = cases.texts_of("cuda");
  if (program.cpu_cases.empty()) throw CannotMeasure("it defines no case");
}

}  // namespace

void Program::require_ready() const {
  if (fault && fault->verdict == Verdict::skipped) throw CannotRunHere(fault->reason);
  if (fault) throw CannotMeasure(fault->reason);
}

Strings Program::all_cases() const {
  Strings names = gpu_cases;
  for (const auto& name : cpu_cases) add_once(names, name);
  return names;
}

std::vector<Measurement> Program::blank_measurements(Device device) const {
  if (fault) return unmeasured(workload, *fault);
  const Strings& here = device.is_gpu() ? gpu_cases : cpu_cases;
  const Strings& elsewhere = device.is_gpu() ? cpu_cases : gpu_cases;
  std::vector<Measurement> measurements;
  for (const auto& name : here) {
    const auto summand = summands.find(name);
    const bool is_summed = summand != summands.end() && contains(workload.cases, sum_case);
    if (!workload.cases.empty() && !contains(workload.cases, name) && !is_summed) continue;
    measurements.push_back({name});
    measurements.back().is_sum = name == sum_case;
    if (summand != summands.end()) measurements.back().summand = summand->second;
  }
  for (const auto& name : workload.cases) {
    if (contains(here, name)) continue;
    const auto found = std::find(elsewhere.begin(), elsewhere.end(), name);
    if (found == elsewhere.end()) throw BadInput(unknown_name("case", name, all_cases()));
    measurements.push_back({name});
    measurements.back().fault = {
        Verdict::skipped,
        fmt::format("on a {} this case has another batch size and is named {}",
                    device.is_gpu() ? "GPU" : "CPU", here.at(found - elsewhere.begin()))};
  }
  return measurements;
}

std::vector<Program> prepare_programs(const Installation& installation, const Stack& stack,
                                      const Workloads& workloads, bool for_any_device) {
  std::vector<Program> programs;
  std::vector<Declaration> to_build;
  for (const auto& workload : workloads) {
    programs.push_back({workload});
    Program& program = programs.back();
    program.libtorch = stack.libtorch;
    program.fault = why_not_built(workload.declaration, stack, for_any_device);
    const auto compiled = what_to_build(installation, workload.declaration);
    if (compiled && !program.fault) program.fault = why_not_built(*compiled, stack, for_any_device);
    if (compiled && !program.fault) to_build.push_back(*compiled);
  }
  const auto built = build_repros(installation, stack.libtorch, to_build);
  auto next = built.begin();
  for (auto& program : programs) {
    if (program.fault) continue;
    try {
      if (program.workload.declaration.kind() == Declaration::Kind::python) {
        prepare_python(program, installation, stack);
      } else {
        prepare_built(program, *next++, stack);
      }
    } catch (const CannotRunHere& error) {
      program.fault = {Verdict::skipped, error.what()};
    } catch (const CannotMeasure& error) {
      program.fault = {Verdict::error, error.what()};
    }
  }
  return programs;
}

std::vector<Measurement> unmeasured(const Workload& workload, const Fault& fault) {
  std::vector<Measurement> measurements;
  for (const auto& name : workload.cases.empty() ? Strings{workload.name()} : workload.cases) {
    measurements.push_back({name});
    measurements.back().fault = fault;
  }
  return measurements;
}

}  // namespace perfrepro
