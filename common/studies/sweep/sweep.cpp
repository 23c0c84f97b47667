#include "studies/sweep/sweep.hpp"

#include <fmt/format.h>

#include <numeric>

#include "judge/output_rule.hpp"
#include "judge/sweep_rule.hpp"
#include "ops/replay/op_knowledge.hpp"
#include "studies/sweep/batches.hpp"
#include "studies/sweep/findings.hpp"
#include "studies/sweep/snippets.hpp"

namespace perfrepro {
namespace {

using CaseIndices = std::vector<std::size_t>;

std::string difference_in_words(const Measurement& base, const Measurement& candidate) {
  const auto change = change_in_outputs(base, candidate);
  if (!change) return {};
  if (change->kind == OutputChange::Kind::values)
    return fmt::format("its values differ by {:.2g}%", 100 * change->its_distance);
  return change->kind == OutputChange::Kind::not_finite
             ? "one side gives NaN or infinity where the other does not"
             : "its result has another shape";
}

/// What the processes of one stage say of a case, once it has a verdict on its speed.
SweptCase swept_case(const CorpusCase& one, const Measurement& base, const Measurement& candidate,
                     SweepVerdict verdict) {
  SweptCase swept{one.name, one.op.op, one.title(), verdict};
  swept.base_ms = base.figure(Metric::wall).value_or(0);
  swept.candidate_ms = candidate.figure(Metric::wall).value_or(0);
  if (const auto& fault = base.fault ? base.fault : candidate.fault) {
    swept.reason = gist_of(fault->reason);
  } else {
    const Numbers ratios = ratios_by_round(candidate, base, Metric::wall);
    const auto [least, most] = std::minmax_element(ratios.begin(), ratios.end());
    // A turn of a few calls may be ruined, so only what all the processes agree on counts.
    swept.ratio = {std::clamp(1.0, *least, *most), *least, *most};
    swept.processes = static_cast<int>(ratios.size());
    if (!has_free_result(one.op.op, one.op.is_backward) && outputs_differ(base, candidate)) {
      if (verdict == SweepVerdict::screened || verdict == SweepVerdict::faster)
        swept.verdict = SweepVerdict::different;
      swept.reason = difference_in_words(base, candidate);
    }
  }
  if (swept.makes_finding()) swept.signature = base.notes.remark;
  return swept;
}

bool tunes_in_first_call(const SidePair& sides, const CorpusCases& cases) {
  const auto tunes = [](const StringMap& keys) { return lookup(keys, "cudnn.benchmark") == "on"; };
  return tunes(sides[0].subject.stack.keys) || tunes(sides[1].subject.stack.keys) ||
         any_of(cases, [&](auto* one) { return tunes(one->settings); });
}

class Sweeper {
 public:
  Sweeper(const CorpusCases& cases, const SweepBench& bench, const SweepOptions& options)
      : cases_(cases), bench_(bench), options_(options) {}

  Sweep run() {
    // A GPU's processes take several times as long to start.
    const std::size_t size = options_.on_gpu ? 800 : 200;
    CaseIndices all(cases_.size());
    std::iota(all.begin(), all.end(), 0);
    result_.cases.resize(all.size());
    stage("screening", all, size, [&](const auto& batch) { return screen(batch, 1); });
    // An earlier case of its process may have done the damage.
    stage("running failures alone",
          with({SweepVerdict::crash, SweepVerdict::hang, SweepVerdict::error}), 1,
          [&](const auto& batch) { return screen(batch, 1); });
    const std::vector<SweptCase> first_screening = result_.cases;
    stage("screening again",
          with({SweepVerdict::inconclusive, SweepVerdict::faster, SweepVerdict::different}), size,
          [&](const auto& batch) { return screen(batch, 2); });
    for (const std::size_t index : all) {
      if (is_slower_twice(first_screening[index], result_.cases[index], options_.tolerance))
        result_.cases[index].verdict = SweepVerdict::inconclusive;
    }
    const CaseIndices suspects = with({SweepVerdict::inconclusive});
    stage("confirming", suspects, size,
          [&](const auto& batch) { return confirm(batch, suspects.size() * options_.shards); });
    result_.findings = group_findings(cases_, result_.cases, options_.on_gpu);
    add_snippets(result_, cases_, bench_, options_);
    result_.rank_findings();
    result_.tolerance = options_.tolerance;
    return std::move(result_);
  }

 private:
  [[nodiscard]] CaseIndices with(const std::vector<SweepVerdict>& verdicts) const {
    CaseIndices found;
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      if (contains(verdicts, result_.cases[index].verdict)) found.push_back(index);
    }
    return found;
  }

  /// What it measures of these cases replaces what was known of them.
  void stage(const std::string& name, const CaseIndices& indices, std::size_t size,
             const std::function<Sweep(const CorpusCases&)>& work) {
    Sweep done = in_batches(options_, name, indices.size(), size, [&](auto first, auto end) {
      CorpusCases batch;
      for (auto place = first; place < end; ++place) batch.push_back(cases_[indices[place]]);
      return work(batch);
    });
    for (std::size_t place = 0; place < indices.size(); ++place)
      result_.cases[indices[place]] = std::move(done.cases.at(place));
    if (!result_.base.stack.empty()) return;
    result_.base = done.base;
    result_.candidate = done.candidate;
  }

  [[nodiscard]] Sweep screen(const CorpusCases& batch, std::size_t rounds) const {
    const SidePair sides = bench_.replays(batch);
    PairInTurns pair(sides, options_.measure);
    Round round{sides[0].subject.cpu_cases};
    // As brief as the device's noise allows.
    round.sample_time_factor = options_.on_gpu ? 0.2 : 0.3;
    // On a GPU, loading kernels and planning take longer than the calls, and are the host's work.
    round.sets_up_together = options_.on_gpu && !tunes_in_first_call(sides, batch);
    pair.run([&](const Progress& so_far) {
      return so_far.rounds < rounds ? std::optional(round) : std::nullopt;
    });
    Sweep done = pair.stacks();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const Measurement& base = pair.base(index);
      const Measurement& candidate = pair.candidate(index);
      done.cases.push_back(swept_case(*batch[index], base, candidate,
                                      screen_case(base, candidate, options_.tolerance)));
    }
    return done;
  }

  [[nodiscard]] Sweep confirm(const CorpusCases& batch, std::size_t cases_tested) const {
    constexpr double kTwoTurns = 0.6;
    PairInTurns pair(bench_.replays(batch), options_.measure);
    const CompareRule rule{Metric::wall, options_.tolerance, cases_tested};
    std::vector<std::optional<SweepVerdict>> verdicts(batch.size());
    pair.run([&](const Progress& /*so_far*/) {
      Round round;
      round.sample_time_factor = kTwoTurns;
      round.rounds_expected = 3;
      for (std::size_t index = 0; index < batch.size(); ++index) {
        auto& verdict = verdicts[index];
        if (!verdict) verdict = confirm_case(pair.base(index), pair.candidate(index), rule);
        if (!verdict) round.cases.push_back(pair.base(index).name);
      }
      return round.cases.empty() ? std::nullopt : std::optional(round);
    });
    Sweep done = pair.stacks();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const Measurement& base = pair.base(index);
      const Measurement& candidate = pair.candidate(index);
      SweptCase swept = swept_case(*batch[index], base, candidate, verdicts[index].value());
      if (swept.ratio)
        swept.ratio =
            Evidence::of_ratios(ratios_by_round(candidate, base, Metric::wall)).interval();
      done.cases.push_back(std::move(swept));
    }
    return done;
  }

  const CorpusCases& cases_;
  const SweepBench& bench_;
  const SweepOptions& options_;
  Sweep result_;
};

}  // namespace

Sweep sweep_cases(const CorpusCases& cases, const SweepBench& bench, const SweepOptions& options) {
  return Sweeper(cases, bench, options).run();
}

}  // namespace perfrepro
