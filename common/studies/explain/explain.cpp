#include "studies/explain/explain.hpp"

#include "judge/sequential_test.hpp"
#include "measure/loop.hpp"
#include "model/weighted_sum.hpp"
#include "studies/explain/findings.hpp"
#include "studies/explain/snippet_check.hpp"
#include "studies/explain/trials.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/time_left.hpp"

namespace perfrepro {
namespace {

class Explainer {
 public:
  Explainer(Explanation& explanation, const std::vector<Side>& sides, const CompareOptions& options,
            const PrepareOnStacks& prepare)
      : explanation_(explanation),
        prepare_(prepare),
        sides_(sides),
        options_(options),
        alone_(sides.back(), options.measure) {}

  void run() {
    sides_.size() == 1 ? measure_one() : measure_two();
    if (explanation_.case_name.empty()) return;
    for (const auto& side : sides_)
      side.sampler->keep_compile_cache(std::make_shared<TemporaryFolder>());
    show_status("profiling " + explanation_.case_name);
    const auto profiles = take_profiles(sides_, chosen_, weights_, options_);
    const auto guilty =
        add_findings(explanation_, profiles, chosen_, options_.metric, !got_faster_);
    if (profiles.back().is_whole_run)
      explanation_.notes.emplace_back(
          chosen_.back().notes.is_timer ? "the Python within it was profiled, and its ops were not"
          : chosen_.back().notes.job
              ? "the job's Python was profiled from its start, and its ops were not"
              : "it has no steps, so its Python was profiled from its start, and its ops were not");
    if (explanation_.compile && explanation_.comparison)
      compare_eagerly(*explanation_.compile, sides_, explanation_.case_name, options_);
    if (got_faster_) return;
    try_cures(profiles.back().ops);
    // With one torch on both sides, an op alone takes the same time on both.
    if (guilty && prepare_ && (!explanation_.comparison || torch_differs(*explanation_.comparison)))
      add_snippet(explanation_,
                  {sides_, options_, prepare_, chosen_.back().notes.settings,
                   !profiles.back().functions.empty()},
                  *guilty);
  }

 private:
  /// A case that stands for the whole workload comes before any other.
  [[nodiscard]] const Measurement& longest_case() const {
    const auto size = [&](const Measurement& measurement) {
      // Only a step has ops to show.
      return std::tuple(measurement.extent(), !measurement.notes.job,
                        !ends_with(measurement.name, "/whole"),
                        measurement.fault ? 0 : measurement.figure(options_.metric).value_or(0));
    };
    const auto& all = alone_.measurements();
    return *max_by(all, size);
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
    options_.metric = comparison.metric;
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

  /// The table's cures, and then the base's settings. Those of the compiler go into `together`.
  std::vector<Setting> settings_to_try(const Profile& profile,
                                       std::vector<Setting>& together) const {
    constexpr double kWorthTrying = 0.25;
    const double in_ops = sum_of(explanation_.ops, [&](const auto& op) {
      return starts_with(op.name, "aten::") ? op.share : 0;
    });
    const bool is_in_ops = explanation_.lead == Explanation::Lead::ops || in_ops >= kWorthTrying;
    std::vector<Setting> settings =
        settings_worth_trying(is_in_ops ? profile : Profile{profile.on_gpu, {}},
                              settings_in_force(explanation_.subject().environment, chosen_.back()),
                              explanation_.functions);
    const bool is_in_compiled = explanation_.lead == Explanation::Lead::compile;
    if (is_in_compiled && !explanation_.comparison) settings.emplace_back(kCompilerSwitch, "True");
    for (const auto& changed : explanation_.changed_defaults) {
      const bool is_compilers =
          starts_with(changed.key, "dynamo.") || starts_with(changed.key, "inductor.");
      if (!is_compilers || is_in_compiled)
        add_once(is_compilers ? together : settings, {changed.key, changed.base});
    }
    const auto cannot_be_set = [&](const Setting& setting) {
      return !sides_.back().sampler->takes_setting(setting.first);
    };
    remove_where(settings, cannot_be_set);
    return settings;
  }

  void try_cures(const Profile& profile) {
    const std::string& name = explanation_.case_name;
    const auto& known = chosen_.back().notes.cure;
    std::vector<Setting> together;
    const auto settings = settings_to_try(profile, together);
    const std::size_t trials = settings.size() + (known ? 1 : 0) + (together.empty() ? 0 : 1);
    TimeLeft cures;
    cures.expect(trials);
    const auto tell = [&](const std::string& cure) {
      show_status(fmt::format("trying {}: cure {}", cure, cures.next()));
    };
    if (known) {
      tell(known->case_name);
      explanation_.add(try_known_cure(alone_, name, *known, options_, trials));
    }
    for (const auto& setting : settings) {
      tell(name_of_cure({setting}));
      explanation_.add(try_settings(sides_.back(), name, {setting}, options_, trials));
    }
    if (together.empty()) return;
    tell(name_of_cure(together));
    explanation_.add(try_and_narrow(sides_.back(), name, together, options_, trials));
  }

  Explanation& explanation_;
  const PrepareOnStacks& prepare_;
  const std::vector<Side>& sides_;
  CompareOptions options_;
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
