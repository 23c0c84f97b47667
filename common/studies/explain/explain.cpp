#include "studies/explain/explain.hpp"

#include <fmt/format.h>

#include <future>

#include "judge/intervals.hpp"
#include "ops/profile/diagnosis.hpp"
#include "ops/profile/ranking.hpp"
#include "report/summary.hpp"
#include "studies/explain/snippet_check.hpp"
#include "studies/explain/trials.hpp"
#include "studies/tracing.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "workloads/own_workloads.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kMostListedOps = 25;

class Explainer {
 public:
  Explainer(Explanation& explanation, const Installation& installation,
            const std::vector<Side>& sides, const CompareOptions& options)
      : explanation_(explanation),
        installation_(installation),
        sides_(sides),
        options_(options),
        on_gpu_(sides.back().stack.device.is_gpu()),
        alone_(sides.back().program, sides.back().stack, options.measure,
               sides.back().program.blank_measurements(sides.back().stack.device)) {}

  void run() {
    sides_.size() == 1 ? measure_one() : measure_two();
    if (explanation_.case_name.empty()) return;
    // A recorder is one source file, so two build as fast as one.
    auto on_base = std::async(std::launch::async,
                              [&] { prepare_tracing(sides_.front().program, installation_); });
    if (sides_.back().program.libtorch.root != sides_.front().program.libtorch.root)
      prepare_tracing(sides_.back().program, installation_);
    on_base.get();
    const std::vector<Profile> profiles = take_profiles();
    explanation_.diagnoses = diagnose(chosen_.back(), profiles.back());
    const auto guilty =
        sides_.size() == 1 ? list_ops(profiles[0]) : list_changes(profiles[0], profiles[1]);
    if (got_faster_) return;
    try_cures(profiles.back());
    if (guilty)
      add_snippet(explanation_, installation_, sides_, options_, *guilty,
                  chosen_.back().notes.settings);
  }

 private:
  void measure_alone(const Round& round) {
    const auto keep = [&] {
      explanation_.run =
          unjudged_run({sides_[0].stack.spec.text, alone_.environment()}, alone_.measurements());
      explanation_.run->workload_files = files_of({sides_[0].program.workload});
    };
    try {
      alone_.measure_round(round);
    } catch (const Interrupted&) {
      alone_.keep_early_samples();
      keep();
      throw;
    }
    keep();
  }

  void measure_one() {
    Measurer& measurer = alone_;
    measurer.start_ahead(std::min<int>(options_.measure.workers, kFewestProcesses));
    Strings cases;
    for (const auto& blank : measurer.measurements()) cases.push_back(blank.name);
    const auto size = [&](const Measurement& measurement) {
      return std::pair(measurement.is_sum,
                       measurement.fault ? 0 : measurement.figure(options_.metric).value_or(0));
    };
    for (std::size_t round = 0; round < kFewestProcesses; ++round) {
      measure_alone(round == 0 ? Round{cases, cases} : round_for(cases, options_.metric));
      const auto& all = measurer.measurements();
      chosen_ = {*std::max_element(
          all.begin(), all.end(),
          [&](const auto& left, const auto& right) { return size(left) < size(right); })};
      cases = {chosen_[0].name};
      if (const auto& cure = chosen_[0].notes.cure) cases.push_back(cure->case_name);
    }
    explanation_.notes = measurer.notes();
    if (size(chosen_[0]).second == 0) return;
    explanation_.case_name = chosen_[0].name;
    for (const auto& measurement : measurer.measurements()) weigh(measurement, !measurement.fault);
    if (measurer.measurements().size() > 1 && !chosen_[0].is_sum)
      explanation_.notes.emplace_back(
          "this is the workload's longest case; name another as WORKLOAD/case");
  }

  void measure_two() {
    Comparison& comparison =
        explanation_.comparison.emplace(compare_side_by_side(sides_[0], sides_[1], options_));
    comparison.summary = summarize(comparison);
    if (comparison.provenance.interrupted) throw Interrupted();
    const ComparedCase* changed = most_changed(comparison, Verdict::slower);
    got_faster_ = changed == nullptr;
    if (got_faster_) changed = most_changed(comparison, Verdict::faster);
    if (changed == nullptr) return;
    explanation_.case_name = changed->name();
    chosen_ = {changed->base, changed->candidate};
    for (const auto& compared : comparison.cases)
      weigh(compared.candidate, compared.ratio.has_value());
  }

  void weigh(const Measurement& measurement, bool has_run) {
    if (chosen_[0].is_sum && measurement.summand && has_run)
      weights_[measurement.name] = measurement.summand->count;
    if (!chosen_[0].is_sum) weights_[chosen_[0].name] = 1;
  }

  /// The sides take turns, so that a drifting machine does not favour one.
  [[nodiscard]] std::vector<Profile> take_profiles() const {
    progress("profiling " + explanation_.case_name);
    Strings cases;
    for (const auto& [name, weight] : weights_) cases.push_back(name);
    std::vector<std::vector<Profile>> processes(sides_.size());
    std::deque<TracingProcess> waiting;
    // With no other side to tell it from, a call of seconds says enough in one process.
    constexpr double kLongCallMs = 1000;
    const bool is_long_alone = sides_.size() == 1 && chosen_[0].figure(Metric::wall) > kLongCallMs;
    const std::size_t turns = is_long_alone ? 1 : kFewestProcesses * sides_.size();
    for (std::size_t turn = 0; turn < turns; ++turn) {
      const std::size_t ahead =
          waiting.empty() ? std::min<std::size_t>(turns, turn + options_.measure.workers) : 0;
      for (std::size_t next = turn; next < ahead; ++next) {
        const Side& side = sides_[next % sides_.size()];
        waiting.emplace_back(side.program, side.stack, options_.measure);
      }
      for (auto& process : waiting) process.wait_until_idle();
      const std::size_t index = turn % sides_.size();
      const double wall = chosen_[index].figure(Metric::wall).value_or(0);
      const double idle =
          std::max(0.0, wall - chosen_[index].figure(Metric::device).value_or(wall));
      const Trace trace = waiting.front().trace(cases, /*for_replay=*/false);
      waiting.pop_front();
      processes[index].push_back(
          profile_of(trace, {on_gpu_, weights_, options_.metric == Metric::device ? 0 : idle}));
    }
    std::vector<Profile> profiles;
    profiles.reserve(processes.size());
    for (const auto& of_side : processes) profiles.push_back(median_profile(of_side));
    return profiles;
  }

  std::optional<ProfiledOp> list_ops(const Profile& profile) {
    for (const auto& op : profile.ops) {
      if (op.ms > 0 && explanation_.ops.size() < kMostListedOps)
        explanation_.ops.push_back(explain_op(op, op.ms / profile.total_ms(), on_gpu_));
    }
    return explanation_.ops.empty() ? std::nullopt : std::optional(profile.ops.front());
  }

  std::optional<ProfiledOp> list_changes(const Profile& base, const Profile& candidate) {
    const auto ranked = rank_changes(line_up(base, candidate), !got_faster_);
    for (const auto& [share, pair] : ranked)
      explanation_.ops.push_back(explain_change(pair, share, on_gpu_));
    if (ranked.empty()) return std::nullopt;
    // A later release may have added arguments, and takes the shorter call too.
    const auto& [before, after] = ranked.front().second;
    const bool takes_base = before.call && (!after.call || before.call->arguments.size() <=
                                                               after.call->arguments.size());
    return takes_base ? before : after;
  }

  void try_cures(const Profile& profile) {
    const CaseNotes& notes = chosen_.back().notes;
    StringMap in_force = notes.settings;
    in_force.insert(explanation_.subject().environment.settings.begin(),
                    explanation_.subject().environment.settings.end());
    const auto settings = settings_worth_trying(profile, in_force);
    const std::size_t trials = settings.size() + (notes.cure ? 1 : 0);
    const auto keep = [&](const TriedCure& tried) {
      auto& cures = explanation_.cures;
      (tried.verdict == Verdict::faster ? cures : explanation_.no_help).push_back(tried);
      std::stable_sort(cures.begin(), cures.end(), [](const auto& left, const auto& right) {
        return left.ratio->estimate < right.ratio->estimate;
      });
    };
    if (notes.cure) {
      progress("trying " + notes.cure->case_name);
      keep(try_known_cure(alone_, explanation_.case_name, *notes.cure, options_, trials, on_gpu_));
    }
    for (const auto& setting : settings) {
      progress(fmt::format("trying {}={}", setting.first, setting.second));
      keep(try_setting(sides_.back(), explanation_.case_name, setting, options_, trials));
    }
  }

  Explanation& explanation_;
  const Installation& installation_;
  const std::vector<Side>& sides_;
  const CompareOptions& options_;
  bool on_gpu_;
  /// Measures the only stack, or the candidate, by itself.
  Measurer alone_;
  bool got_faster_ = false;
  /// The explained case on each side.
  std::vector<Measurement> chosen_;
  std::map<std::string, double> weights_;
};

}  // namespace

void explain(Explanation& explanation, const Installation& installation,
             const std::vector<Side>& sides, const CompareOptions& options) {
  Explainer(explanation, installation, sides, options).run();
}

}  // namespace perfrepro
