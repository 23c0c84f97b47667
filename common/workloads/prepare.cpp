#include "workloads/prepare.hpp"

#include "support/errors.hpp"
#include "support/queue.hpp"
#include "workloads/kinds.hpp"
#include "workloads/replay.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

MakeSampler* sampler_maker(Declaration::Kind kind) {
  using Kind = Declaration::Kind;
  static const std::map<Kind, MakeSampler*> makers = {{Kind::repro, repro_sampler},
                                                      {Kind::python, python_sampler},
                                                      {Kind::replay, replay_sampler},
                                                      {Kind::command, command_sampler},
                                                      {Kind::comparison, comparison_sampler}};
  return makers.at(kind);
}

/// The C++ program that must be built for each stack, if there is one.
std::optional<Declaration> program_of(const Installation& installation,
                                      const Declaration& declared) {
  if (declared.kind() == Declaration::Kind::replay) return replay_declaration(installation);
  return declared.kind() == Declaration::Kind::repro ? std::optional(declared) : std::nullopt;
}

Subject subject_of(const Workload& workload) {
  return {workload.name(), workload.path, workload.cases, workload.declaration.threads};
}

/// A failure of the step becomes the subject's fault.
void attempt(Side& side, const std::function<void()>& step) {
  if (!side.subject.fault) side.subject.fault = fault_of(step);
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
    const auto compiled = program_of(installation, workload.declaration);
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
      side.sampler = sampler_maker(declared.kind())(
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
