#include "workloads/replay.hpp"

#include <sstream>

#include "ops/replay/filling.hpp"
#include "ops/replay/plan.hpp"
#include "ops/trace/dtypes.hpp"
#include "support/errors.hpp"
#include "workloads/kinds.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

void add_to_plan(Plan& plan, ReplayOp op, const StringMap& settings) {
  choose_fillings(op.op, op.arguments);
  for_each_tensor(op.arguments,
                  [](TensorForm& tensor) { tensor.dtype = find_dtype(tensor.dtype)->in_libtorch; });
  Strings& words =
      plan.ops.emplace_back(PlannedOp{op.name, op.op, op.arguments, op.is_backward}).settings;
  for (const auto& [key, value] : settings) words += {key, value};
}

std::shared_ptr<Sampler> sampler_of_plan(const Preparation& preparation, Plan& plan,
                                         Subject& subject) {
  for (const auto& op : plan.ops) subject.cpu_cases.push_back(plan.name + "/" + op.name);
  subject.gpu_cases = subject.cpu_cases;
  subject.has_brief_cases = true;
  std::ostringstream words;
  PlanTransfer<std::ostream>{words}(plan);
  const auto scratch = std::make_shared<TemporaryFolder>();
  write_file_atomically(scratch->path() / "plan", words.str());
  return program_sampler(preparation, {{kPlanVariable, scratch->path() / "plan"}}, scratch);
}

}  // namespace

Declaration replay_declaration(const Installation& installation) {
  return declarations_in(installation, {installation.resources / "common/harness/replay"}).at(0);
}

std::shared_ptr<Sampler> replay_sampler(const Preparation& preparation, Subject& subject) {
  const std::string& name = subject.workload;
  const Replay replay = read_replay(preparation.declared.sources.at(0));
  Plan plan{name};
  WeightedSum& sum = subject.sum.emplace(WeightedSum{name + "/" + kSumCase});
  subject.cpu_cases = {sum.name};
  for (const ReplayOp& op : replay.ops) {
    add_to_plan(plan, op, replay.settings);
    sum.parts[name + "/" + op.name] = {static_cast<double>(op.count), op.share};
  }
  subject.notes = replay.notes;
  for (const auto& line : describe_left_out(replay))
    subject.notes.push_back(name + " leaves out " + line);
  return sampler_of_plan(preparation, plan, subject);
}

ReplayProgram::ReplayProgram(const Installation& installation, Stack stack)
    : installation_(installation),
      stack_(std::move(stack)),
      declared_(replay_declaration(installation)) {
  if (const auto fault = why_not_for_programs(stack_.spec)) fault->raise();
  if (const auto fault = why_not_built(declared_, stack_)) fault->raise();
  const BuiltRepro built = build_repros(installation, stack_.libtorch, {declared_}).at(0);
  if (!built.failure.empty()) throw CannotMeasure(built.failure);
  program_ = built.program;
}

Side ReplayProgram::side_for(const CorpusCases& cases) const {
  Plan plan{"sweep", /*is_of_a_sweep=*/true};
  for (const CorpusCase* one : cases) {
    add_to_plan(plan, one->op, one->settings);
    plan.ops.back().name = std::to_string(plan.ops.size());
  }
  Side side{{plan.name}};
  side.subject.stack = stack_.spec;
  side.subject.device = stack_.device;
  side.subject.needs_checks = false;
  side.sampler = sampler_of_plan({installation_, stack_, declared_, program_}, plan, side.subject);
  return side;
}

}  // namespace perfrepro
