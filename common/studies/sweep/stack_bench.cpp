#include "studies/sweep/stack_bench.hpp"

#include <fmt/format.h>

#include "ops/profile/profile.hpp"
#include "studies/tracing.hpp"
#include "workloads/prepare.hpp"
#include "workloads/replay.hpp"

namespace perfrepro {
namespace {

std::string longest_part(const Profile& profile) {
  OpPart longest;
  for (const auto& op : profile.ops) {
    for (const auto& [name, part] : op.parts) {
      if (part.ms > longest.ms) longest = part;
    }
  }
  return longest.name;
}

std::vector<std::array<std::string, 2>> longest_parts_of(const SidePair& sides,
                                                         const MeasureOptions& options) {
  const Subject& subject = sides[0].subject;
  std::vector<std::array<std::string, 2>> longest(subject.cpu_cases.size());
  trace_sides({sides.begin(), sides.end()}, {subject.cpu_cases}, options,
              [&](std::size_t side, const Trace& trace) {
                for (std::size_t index = 0; index < longest.size(); ++index) {
                  longest[index].at(side) = longest_part(profile_of(
                      trace, {subject.device.is_gpu(), {{subject.cpu_cases[index], 1}}}));
                }
              });
  return longest;
}

}  // namespace

SweepBench bench_on_stacks(const Installation& installation, const std::vector<Stack>& stacks,
                           const MeasureOptions& options) {
  const ReplayProgram base(installation, stacks.at(0));
  const ReplayProgram candidate(installation, stacks.at(1));
  SweepBench bench;
  bench.replays = [base, candidate](const CorpusCases& cases) {
    return SidePair{base.side_for(cases), candidate.side_for(cases)};
  };
  bench.longest_parts = [replays = bench.replays, options](const CorpusCases& cases) {
    return longest_parts_of(replays(cases), options);
  };
  bench.snippets = [&installation, stacks,
                    scratch = std::make_shared<TemporaryFolder>()](const Strings& snippets) {
    std::string text;
    for (std::size_t index = 0; index < snippets.size(); ++index)
      text += replace_all(snippets[index], "bench_op(", fmt::format("bench_op{}(", index));
    Workload workload;
    workload.declaration.name = "snippets";
    workload.declaration.sources = {scratch->path() / "snippets.py"};
    write_file_atomically(workload.declaration.sources[0], text);
    const auto sides = prepare_on_stacks(installation, stacks, workload);
    return SidePair{sides.at(0), sides.at(1)};
  };
  return bench;
}

}  // namespace perfrepro
