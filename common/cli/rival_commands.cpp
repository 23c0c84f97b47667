#include "cli/rival_commands.hpp"

#include "support/errors.hpp"

namespace perfrepro {
namespace {

constexpr const char* kVersus = "--versus";

}  // namespace

bool has_rival_commands(const MeasuringContext& context, std::size_t stacks) {
  return stacks < 2 && contains(context.options.command.spec.words, kVersus);
}

Workloads rival_commands(const MeasuringContext& context) {
  const Strings& words = context.options.command.spec.words;
  const auto versus = std::find(words.begin(), words.end(), kVersus);
  if (versus == words.begin() || versus + 1 == words.end())
    throw BadInput("--versus needs a command on each side of it");
  const Workload both = context.single_workload(kCommandOperand);
  Workloads rivals;
  for (const Strings& own : {Strings(words.begin(), versus), Strings(versus + 1, words.end())}) {
    Workload& rival = rivals.emplace_back(both);
    CommandSpec& spec = rival.declaration.command.value();
    spec.words = own;
    spec.has_rival = true;
    rival.path = spec.identity(rival.declaration.folder);
  }
  return rivals;
}

std::vector<Side> prepare_sides(const Installation& installation, const std::vector<Stack>& stacks,
                                const Workloads& workloads) {
  std::vector<Side> sides;
  for (const auto& workload : workloads) sides += prepare_on_stacks(installation, stacks, workload);
  return sides;
}

void name_rivals(Comparison& comparison, const Workloads& rivals) {
  if (rivals.size() < 2) return;
  comparison.workloads = {ComparedWorkload{rivals.at(0).name(), rivals.at(0).path},
                          ComparedWorkload{rivals.at(1).name(), rivals.at(1).path}};
}

}  // namespace perfrepro
