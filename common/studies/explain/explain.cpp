#include "studies/explain/explain.hpp"

#include <fmt/format.h>

#include "judge/intervals.hpp"
#include "measure/loop.hpp"
#include "model/weighted_sum.hpp"
#include "ops/profile/diagnosis.hpp"
#include "ops/profile/ranking.hpp"
#include "studies/explain/snippet_check.hpp"
#include "studies/explain/trials.hpp"
#include "studies/tracing.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kMostListedOps = 25;

class Explainer {
 public:
  Explainer(Explanation& explanation, const std::vector<Side>& sides, const CompareOptions& options,
            const PrepareOnStacks& prepare)
      : explanation_(explanation),
        prepare_(prepare),
        sides_(sides),
        options_(options),
        on_gpu_(sides.back().subject.device.is_gpu()),
        alone_(sides.back(), options.measure) {}

  void run() {
    sides_.size() == 1 ? measure_one() : measure_two();
    if (explanation_.case_name.empty()) return;
    const std::vector<Profile> profiles = take_profiles();
    explanation_.diagnoses = diagnose(chosen_.back(), profiles.back());
    const auto guilty =
        sides_.size() == 1 ? list_ops(profiles[0]) : list_changes(profiles[0], profiles[1]);
    if (got_faster_) return;
    try_cures(profiles.back());
    if (guilty)
      add_snippet(explanation_, sides_, options_, prepare_, *guilty, chosen_.back().notes.settings);
  }

 private:
  /// A case that stands for the whole workload comes before any other.
  [[nodiscard]] const Measurement& longest_case() const {
    const auto size = [&](const Measurement& measurement) {
      return std::pair(measurement.extent(),
                       measurement.fault ? 0 : measurement.figure(options_.metric).value_or(0));
    };
    const auto& all = alone_.measurements();
    return *std::max_element(all.begin(), all.end(), [&](const auto& left, const auto& right) {
      return size(left) < size(right);
    });
  }

  /// All cases once, and then the longest and its known cure.
  [[nodiscard]] std::optional<Round> next_round_alone(const Progress& progress) const {
    if (progress.rounds == kFewestProcesses || alone_.has_only_faults()) return std::nullopt;
    Strings cases = {longest_case().name};
    if (const auto& cure = longest_case().notes.cure) cases.push_back(cure->case_name);
    for (const auto& blank : alone_.measurements()) {
      if (progress.rounds == 0) add_once(cases, blank.name);
    }
    Round round = round_for(cases, options_.metric, options_.measure.effort);
    if (progress.rounds == 0) round.detailed = cases;
    round.rounds_expected = static_cast<int>(kFewestProcesses - progress.rounds);
    return round;
  }

  void measure_one() {
    const Subject& subject = alone_.subject();
    const auto keep = [&] {
      explanation_.run =
          unjudged_run({subject.stack.text, alone_.environment()}, alone_.measurements());
      explanation_.run->workload_files = subject.workload_files();
    };
    try {
      Progress progress;
      measure(
          {&alone_}, options_.measure, [&](const auto& so_far) { return next_round_alone(so_far); },
          progress);
    } catch (const Interrupted&) {
      keep();
      throw;
    }
    keep();
    explanation_.notes = alone_.notes();
    chosen_ = {longest_case()};
    if (chosen_[0].fault || !chosen_[0].figure(options_.metric)) return;
    explanation_.case_name = chosen_[0].name;
    weights_ = weights_behind(chosen_[0].name, alone_.measurements());
    if (alone_.measurements().size() > 1 && weights_.count(chosen_[0].name) > 0)
      explanation_.notes.emplace_back(
          "this is the workload's longest case; name another as WORKLOAD/case");
  }

  void measure_two() {
    const Comparison& comparison =
        explanation_.comparison.emplace(compare_side_by_side(sides_[0], sides_[1], options_));
    if (comparison.provenance.interrupted) throw Interrupted();
    const ComparedCase* changed = most_changed(comparison, Verdict::slower);
    got_faster_ = changed == nullptr;
    if (got_faster_) changed = most_changed(comparison, Verdict::faster);
    if (changed == nullptr) return;
    explanation_.case_name = changed->name();
    chosen_ = {changed->base, changed->candidate};
    std::vector<Measurement> on_both;
    for (const auto& compared : comparison.cases) {
      if (compared.ratio) on_both.push_back(compared.candidate);
    }
    weights_ = weights_behind(changed->name(), on_both);
  }

  [[nodiscard]] std::vector<Profile> take_profiles() const {
    progress("profiling " + explanation_.case_name);
    // With no other side to tell it from, a call of seconds says enough in one process.
    constexpr double kLongCallMs = 1000;
    const bool is_long_alone = sides_.size() == 1 && chosen_[0].figure(Metric::wall) > kLongCallMs;
    TracingPlan plan{{}, is_long_alone ? 1 : static_cast<int>(kFewestProcesses)};
    for (const auto& [name, weight] : weights_) plan.cases.push_back(name);
    std::vector<std::vector<Profile>> processes(sides_.size());
    trace_sides(sides_, plan, options_.measure, [&](std::size_t index, const Trace& trace) {
      const double wall = chosen_[index].figure(Metric::wall).value_or(0);
      const double idle =
          std::max(0.0, wall - chosen_[index].figure(Metric::device).value_or(wall));
      processes[index].push_back(
          profile_of(trace, {on_gpu_, weights_, options_.metric == Metric::device ? 0 : idle}));
    });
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
      keep(try_known_cure(alone_, explanation_.case_name, *notes.cure, options_, trials));
    }
    for (const auto& setting : settings) {
      progress(fmt::format("trying {}={}", setting.first, setting.second));
      keep(try_setting(sides_.back(), explanation_.case_name, setting, options_, trials));
    }
  }

  Explanation& explanation_;
  const PrepareOnStacks& prepare_;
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

void explain(Explanation& explanation, const std::vector<Side>& sides,
             const CompareOptions& options, const PrepareOnStacks& prepare) {
  Explainer(explanation, sides, options, prepare).run();
}

}  // namespace perfrepro
