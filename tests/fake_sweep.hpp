#pragma once

#include <random>

#include "studies/sweep/sweep.hpp"
#include "tests/fake_machine.hpp"

namespace perfrepro {

/// A made-up corpus on the fake machine. Each call takes 1 ms on the base, times its process's
/// bias.
class FakeSweep {
 public:
  /// How many times as long a case takes on the candidate. It may throw CannotMeasure.
  using Slowdown = std::function<double(const CorpusCase&, bool in_snippet)>;

  /// Each op has a case for each dtype at each size.
  explicit FakeSweep(int ops, unsigned seed = 1) : random_(seed) {
    for (int op = 0; op < ops; ++op) {
      for (const std::string dtype : {"float32", "float64"}) {
        for (const std::int64_t size : {10, 20, 100000, 200000, 1000000}) {
          const std::string name = "op" + std::to_string(op);
          Argument tensor{Argument::Kind::tensor};
          tensor.tensor = {dtype, {size}};
          corpus.push_back({name + "_" + dtype + "_" + std::to_string(size), {"", name, {tensor}}});
        }
      }
    }
  }

  Sweep run(const Slowdown& slowdown, Shard shard = {}) {
    const CorpusCases all = select_ops(corpus, {});
    SweepBench bench;
    bench.replays = [&](const CorpusCases& cases) { return sides_for(cases, slowdown, false); };
    bench.longest_parts = [&](const CorpusCases& cases) {
      return std::vector(cases.size(), longest_parts);
    };
    bench.snippets = [&](const Strings& snippets) {
      CorpusCases cases;
      for (const auto& code : snippets) {
        cases.push_back(*std::find_if(all.begin(), all.end(), [&](const auto* one) {
          return starts_with(code, "# " + one->title() + "\n");
        }));
      }
      return sides_for(cases, slowdown, true);
    };
    Sweep sweep = sweep_cases(cases_of_shard(all, shard), bench,
                              {machine.options(), false, 0.2, shard.count, journal});
    sweep.base.stack = sweep.candidate.stack = "current";
    sweep.shard = shard;
    return sweep;
  }

  FakeMachine machine;
  SweepCorpus corpus;
  /// The standard deviation of a process's bias, in logarithms.
  double spread = 0.02;
  fs::path journal;
  /// Where each side spends its time, in every case.
  std::array<std::string, 2> longest_parts;
  /// By case, how many of the candidate's processes have begun it.
  std::map<std::string, int> processes;

 private:
  SidePair sides_for(const CorpusCases& cases, const Slowdown& slowdown, bool in_snippet) {
    SidePair sides;
    for (const std::size_t side : {0, 1}) {
      std::map<std::string, FakeCase> made;
      for (const auto* one : cases) {
        const auto cost = [this, one, side, in_snippet, &slowdown,
                           bias = 1.0](const FakeCall& call) mutable {
          if (call.index == 0) bias = std::exp(spread * std::normal_distribution()(random_));
          if (call.index == 0 && side == 1) ++processes[one->name];
          return bias * (side == 0 ? 1 : slowdown(*one, in_snippet));
        };
        made["fake/" + std::to_string(1000 + made.size())] = {cost};
      }
      sides.at(side) = side_of(std::make_shared<FakeSampler>(machine, made));
      sides.at(side).subject.has_brief_cases = true;
    }
    return sides;
  }

  std::mt19937 random_;
};

}  // namespace perfrepro
