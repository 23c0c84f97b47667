#include "studies/run.hpp"

#include <fmt/format.h>

#include "judge/limit_rule.hpp"
#include "judge/roofline.hpp"
#include "machine/host.hpp"
#include "measure/loop.hpp"
#include "model/call_series.hpp"
#include "model/files/unapplied_limits.hpp"
#include "studies/roofline.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// Says that these limits did not apply, why not, and what makes them apply.
std::string note_on(const UnappliedLimits& limits, const std::string& workload,
                    const Environment& loaded) {
  const std::string file = limits.file.string();
  switch (limits.why) {
    case UnappliedLimits::Why::misnamed_file:
      return fmt::format(
          "the limits of {} in {} were not applied, because a thresholds file is named after its "
          "hardware: for this machine, rename it to {}",
          workload, file, hardware_file_name(loaded));
    case UnappliedLimits::Why::other_hardware:
      return fmt::format(
          "the limits of {} in {} were not applied, because this hardware is {} (`perfrepro "
          "record` stores limits for it, and `record --roofline` for any)",
          workload, file, loaded.fact(Fact::hardware));
    case UnappliedLimits::Why::namesake:
      return fmt::format(
          "the stored limits of {} were not applied, because they were recorded for {} (`perfrepro "
          "record` stores limits for this workload)",
          workload, limits.recorded_for.string());
    case UnappliedLimits::Why::workload_gone:
      break;
  }
  return fmt::format(
      "the limits in {} were not applied, because they were recorded for {}, which is gone: if "
      "that "
      "is now {}, edit their `case` and `workload`; if not, `perfrepro record` stores its own",
      file, limits.recorded_for.string(), workload);
}

class WorkloadRun {
 public:
  WorkloadRun(const Side& side, const ThresholdStore& store, const RunOptions& options,
              std::size_t cases_in_run, MachinePeaks& peaks)
      : store_(store),
        options_(options),
        subject_(side.subject),
        peaks_(peaks),
        measurer_(side, options.measure),
        rule_{{}, {subject_.stack.text},       cases_in_run, options.margin,
              {}, options.measure.effort.rates} {}

  void run() {
    RunGoal goal;
    Progress progress;
    const auto stopping_rule = [&](const Progress& so_far) {
      // Which limits hold depends on what was loaded.
      if (so_far.rounds == 0) {
        choose_thresholds();
        goal = choose_goal();
      }
      if (!rule_.peaks && needs_peaks()) find_peaks();
      return next_round(judge(), goal, so_far);
    };
    measure({&measurer_}, options_.measure, stopping_rule, progress);
  }

  [[nodiscard]] RunResult result() const {
    RunResult result{{},         {subject_.stack.text, measurer_.environment()},
                     judge(),    measurer_.notes(),
                     {},         subject_.workload_files(),
                     rule_.peaks};
    for (const auto& note : notes_) add_once(result.notes, note);
    if (has_unapplied_limits_) result.with_unapplied_limits = {subject_.workload};
    return result;
  }

 private:
  void choose_thresholds() {
    const Environment& loaded = rule_.stack.environment = measurer_.environment();
    if (loaded.facts.empty()) return;
    const Thresholds in_force = store_.in_force(subject_.workload, subject_.path, loaded);
    for (const auto& threshold : in_force) {
      if (!threshold.is_ratio() || !applies(threshold)) continue;
      if (has_other_threads()) {
        add_once(notes_, fmt::format("the ratios of {} were not held: they are for --threads {}",
                                     subject_.workload, subject_.own_threads));
      } else {
        rule_.thresholds.push_back(threshold);
      }
    }
    // A case that is measured for another's ratio is then held to its own limits too.
    for (const auto& ratio : rule_.thresholds) measurer_.add_case(ratio.relative_to);
    rule_.thresholds += filtered(in_force, [&](const auto& threshold) {
      return !threshold.is_ratio() && applies(threshold);
    });
    if (subject_.finds_cases_by_running) note_missing_cases(in_force);
    rule_.limits_tested = std::max(rule_.limits_tested, rule_.thresholds.size());
    for (const auto& limits : store_.unapplied(
             {subject_.workload, subject_.path, measurer_.subject().all_cases()}, loaded)) {
      notes_.push_back(note_on(limits, subject_.workload, loaded));
      has_unapplied_limits_ = has_unapplied_limits_ || limits.were_meant();
    }
  }

  /// A timer's name changes when lines are added above it.
  void note_missing_cases(const Thresholds& in_force) {
    const Strings found = measurer_.subject().all_cases();
    for (const auto& threshold : measurer_.has_only_faults() ? Thresholds{} : in_force) {
      if (contains(found, threshold.case_name)) continue;
      add_once(notes_, fmt::format("warning: {} has a limit, but the command has no such case",
                                   threshold.case_name));
    }
  }

  [[nodiscard]] bool applies(const Threshold& threshold) const {
    return find_measurement(measurer_.measurements(), threshold.case_name) != nullptr &&
           options_.metric.value_or(threshold.metric) == threshold.metric &&
           !(threshold.roofline && options_.counts_work);
  }

  [[nodiscard]] bool needs_peaks() const {
    const auto& measurements = measurer_.measurements();
    if (measurer_.has_only_faults()) return false;
    return options_.counts_work ||
           any_of(rule_.thresholds,
                  [](const auto& threshold) { return threshold.roofline.has_value(); }) ||
           any_of(measurements,
                  [](const auto& measurement) { return measurement.notes.work.has_value(); });
  }

  void find_peaks() {
    const Environment& loaded = measurer_.environment();
    // A GPU may admit only one process, and must not seem to be in use by another.
    if (loaded.on_gpu() && peaks_.must_measure(loaded)) measurer_.pool().clear();
    rule_.peaks = peaks_.of(loaded);
    if (!rule_.peaks) {
      return add_once(notes_,
                      "no roofline limit was applied, because this machine's peaks could "
                      "not be measured: " +
                          peaks_.failure());
    }
    for (const auto& threshold : rule_.thresholds) {
      if (!threshold.roofline) continue;
      if (const auto missing = missing_precision(threshold.roofline->work, *rule_.peaks)) {
        add_once(notes_, fmt::format("the roofline limits of {} in {} were not applied, because "
                                     "this hardware has no instructions for it",
                                     subject_.workload, *missing));
      }
    }
    // Two hardware threads of one core count as two cores here, and as one in LibTorch.
    const int threads = rule_.peaks->threads;
    if (options_.measure.threads > 0 || threads == 0 || 2 * threads >= usable_cores()) return;
    add_once(notes_, fmt::format("this stack uses {} on {} cores, and is held to the peaks of no "
                                 "more; --threads sets another number",
                                 counted(threads, "thread"), usable_cores()));
  }

  /// Two cases scale differently, so a repro's CPU ratios hold for the thread count that it names.
  [[nodiscard]] bool has_other_threads() const {
    const Environment& loaded = measurer_.environment();
    const int own = subject_.own_threads;
    return own > 0 && !loaded.on_gpu() && loaded.fact(Fact::threads) != std::to_string(own);
  }

  [[nodiscard]] RunGoal choose_goal() const {
    RunGoal goal{options_.measure.effort,   {Metric::wall},         {},
                 options_.fewest_processes, options_.until_decided, rule_.limits_tested};
    if (options_.metric) add_once(goal.deciding, *options_.metric);
    const bool on_gpu = subject_.device.is_gpu();
    const Metric costly = on_gpu ? Metric::device : Metric::memory;
    for (const auto& threshold : rule_.thresholds) {
      add_once(goal.deciding, threshold.metric);
      if (threshold.metric != costly) continue;
      goal.always_detailed.push_back(threshold.case_name);
      if (threshold.is_ratio()) goal.always_detailed.push_back(threshold.relative_to);
    }
    if (options_.metric == costly || (on_gpu && options_.with_device_times))
      goal.always_detailed = measurer_.subject().cases_on_device();
    return goal;
  }

  [[nodiscard]] std::vector<RunCase> judge() const {
    return mapped(measurer_.measurements(), [&](const auto& measurement) {
      return judge_case(measurement, measurer_.measurements(), rule_);
    });
  }

  const ThresholdStore& store_;
  const RunOptions& options_;
  const Subject& subject_;
  MachinePeaks& peaks_;
  Measurer measurer_;
  LimitRule rule_;
  Strings notes_;
  bool has_unapplied_limits_ = false;
};

}  // namespace

RunResult run_sides(const std::vector<Side>& sides, const ThresholdStore& store,
                    const RunOptions& options) {
  std::size_t cases_in_run = 0;
  for (const auto& [subject, sampler] : sides) {
    cases_in_run += options.batches * subject.blank_measurements().size();
    if (!subject.fault && !subject.finds_cases_by_running)
      store.require_known_cases(subject.workload, subject.all_cases(), subject.path);
  }
  RunResult result;
  std::map<int, MachinePeaks> peaks_by_threads;
  for (const auto& side : sides) {
    RunOptions own_options = options;
    int& threads = own_options.measure.threads;
    if (options.gives_own_threads && threads == 0 && !side.subject.device.is_gpu())
      threads = side.subject.own_threads;
    WorkloadRun run(side, store, own_options, cases_in_run,
                    peaks_by_threads.try_emplace(threads, options.measure.testbed).first->second);
    std::optional<RunResult> own;
    try {
      if (!side.subject.fault && !result.provenance.interrupted) {
        show_status("measuring " + side.subject.workload);
        run.run();
        own = run.result();
        if (options.counts_work) add_counted_work(*own, side, options.measure);
      }
    } catch (const Interrupted&) {
      result.provenance.interrupted = true;
    }
    clear_status();
    if (!own) own = run.result();
    drop_steady_calls(*own);
    if (options.on_workload) options.on_workload(*own);
    result.append(*own);
  }
  return result;
}

}  // namespace perfrepro
