#include "workloads/prepare.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/queue.hpp"
#include "workloads/kinds.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

WorkloadKind kind_of(const Declaration& declared) {
  switch (declared.kind()) {
    case Declaration::Kind::python:
      return python_kind();
    case Declaration::Kind::replay:
      return replay_kind();
    case Declaration::Kind::command:
      return command_kind();
    case Declaration::Kind::comparison:
      return comparison_kind();
    case Declaration::Kind::repro:
      break;
  }
  return repro_kind();
}

Subject subject_of(const Workload& workload) {
  return {workload.name(), workload.path, workload.cases, workload.declaration.threads};
}

/// A failure of the step becomes the subject's fault.
void attempt(Side& side, const std::function<void()>& step) {
  try {
    if (!side.subject.fault) step();
  } catch (const CannotRunHere& error) {
    side.subject.fault = {Verdict::skipped, error.what()};
  } catch (const CannotMeasure& error) {
    side.subject.fault = {Verdict::error, error.what()};
  }
  if (side.subject.fault) side.sampler.reset();
}

std::vector<Side> build_and_install(const Installation& installation, const Stack& stack,
                                    const Workloads& workloads, const BuildPlan& plan) {
  const bool for_any_device = plan.for_any_device;
  std::vector<Side> sides;
  std::vector<Declaration> to_build;
  std::vector<std::optional<std::size_t>> build_of;
  for (const auto& workload : workloads) {
    Subject& subject = sides.emplace_back(Side{subject_of(workload)}).subject;
    subject.stack = stack.spec;
    subject.device = stack.device;
    subject.fault = why_not_built(workload.declaration, stack, for_any_device);
    const auto compiled =
        kind_of(workload.declaration).to_compile(installation, workload.declaration);
    if (compiled && !subject.fault) subject.fault = why_not_for_programs(stack.spec);
    if (compiled && !subject.fault) subject.fault = why_not_built(*compiled, stack, for_any_device);
    build_of.push_back(compiled && !subject.fault ? std::optional(to_build.size()) : std::nullopt);
    if (build_of.back()) to_build.push_back(*compiled);
  }
  const auto built = build_repros(installation, stack.libtorch, to_build, plan.workloads_to_come);
  for (std::size_t index = 0; index < sides.size(); ++index) {
    Side& side = sides[index];
    const Declaration& declared = workloads[index].declaration;
    const BuiltRepro own = build_of[index] ? built.at(*build_of[index]) : BuiltRepro{};
    attempt(side, [&] {
      if (!own.failure.empty()) throw CannotMeasure(own.failure);
      side.sampler = kind_of(declared).make_sampler(
          {installation, stack, declared, own.program, plan.purpose}, side.subject);
    });
  }
  return sides;
}

/// The workers start together, but only one at a time is asked, and so loads the workload itself.
void ask_for_cases(const std::vector<Side*>& sides, const Workload& workload) {
  std::optional<ActivityTicket> ticket;
  std::vector<std::pair<Side*, std::unique_ptr<Worker>>> asked;
  for (Side* side : sides) {
    if (!side->sampler || !side->subject.cpu_cases.empty()) continue;
    if (!ticket) ticket.emplace(Activity::building);
    attempt(*side, [&] { asked.emplace_back(side, side->sampler->start()); });
  }
  for (auto& entry : asked) {
    Subject& subject = entry.first->subject;
    attempt(*entry.first, [&] {
      const protocol::CaseList cases = list_cases(*std::exchange(entry.second, nullptr));
      if (cases.on_cpu.empty())
        throw BadInput(no_bench_function(workload.declaration.sources.at(0)));
      subject.cpu_cases = cases.on_cpu;
      subject.gpu_cases = cases.on_gpu;
    });
  }
}

}  // namespace

std::vector<Side> prepare_workloads(const Installation& installation, const Stack& stack,
                                    const Workloads& workloads, const BuildPlan& plan) {
  std::vector<Side> sides = build_and_install(installation, stack, workloads, plan);
  for (std::size_t index = 0; index < sides.size(); ++index)
    ask_for_cases({&sides[index]}, workloads[index]);
  return sides;
}

std::vector<Side> prepare_on_stacks(const Installation& installation,
                                    const std::vector<Stack>& stacks, const Workload& workload) {
  std::vector<Side> sides;
  std::vector<Side*> all;
  sides.reserve(stacks.size());
  all.reserve(stacks.size());
  for (const auto& stack : stacks)
    all.push_back(
        &sides.emplace_back(build_and_install(installation, stack, {workload}, {}).front()));
  ask_for_cases(all, workload);
  return sides;
}

std::vector<Measurement> unmeasured(const Workload& workload, const Fault& fault) {
  Subject subject = subject_of(workload);
  subject.fault = fault;
  return subject.blank_measurements();
}

}  // namespace perfrepro
