#include "ops/replay/replay.hpp"

#include <sstream>

#include "ops/replay/filling.hpp"
#include "ops/replay/plan.hpp"
#include "ops/trace/dtypes.hpp"
#include "workloads/kinds.hpp"

namespace perfrepro {
namespace {

std::optional<Declaration> replay_program(const Installation& installation,
                                          const Declaration& /*declared*/) {
  return declarations_in(installation, {installation.resources / "common/harness/replay"}).at(0);
}

std::shared_ptr<Sampler> replay_sampler(const Preparation& preparation, Subject& subject) {
  const std::string& name = subject.workload;
  const Replay replay = read_replay(preparation.declared.sources.at(0));
  Plan plan{name, {}, {}};
  for (const auto& [key, value] : replay.settings)
    plan.settings.insert(plan.settings.end(), {key, value});
  WeightedSum& sum = subject.sum.emplace(WeightedSum{name + "/" + kSumCase});
  subject.cpu_cases = {sum.name};
  for (ReplayOp op : replay.ops) {
    choose_fillings(op.op, op.arguments);
    for_each_tensor(op.arguments, [](TensorForm& tensor) {
      tensor.dtype = find_dtype(tensor.dtype)->in_libtorch;
    });
    plan.ops.push_back({op.name, op.op, op.arguments});
    subject.cpu_cases.push_back(name + "/" + op.name);
    sum.parts[subject.cpu_cases.back()] = {static_cast<double>(op.count), op.share};
  }
  subject.has_brief_cases = true;
  subject.gpu_cases = subject.cpu_cases;
  subject.notes = replay.notes;
  for (const auto& line : describe_left_out(replay))
    subject.notes.push_back(name + " leaves out " + line);

  std::ostringstream words;
  PlanTransfer<std::ostream>{words}(plan);
  const auto scratch = std::make_shared<TemporaryFolder>();
  write_file_atomically(scratch->path() / "plan", words.str());
  return program_sampler(preparation, {{kPlanVariable, scratch->path() / "plan"}}, scratch);
}

}  // namespace

WorkloadKind replay_kind() { return {replay_program, replay_sampler}; }

}  // namespace perfrepro
