#include "studies/run.hpp"

#include <fmt/format.h>

#include "judge/limit_rule.hpp"
#include "measure/loop.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

class WorkloadRun {
 public:
  WorkloadRun(const Side& side, const ThresholdStore& store, const RunOptions& options,
              std::size_t cases_in_run)
      : store_(store),
        options_(options),
        subject_(side.subject),
        measurer_(side, options.measure),
        rule_{{}, {subject_.stack.text}, cases_in_run, options.margin} {}

  void run() {
    RunGoal goal;
    Progress progress;
    const auto stopping_rule = [&](const Progress& so_far) {
      // Which limits hold depends on what was loaded.
      if (so_far.rounds == 0) {
        choose_thresholds();
        goal = choose_goal();
      }
      return next_round(judge(), goal, so_far);
    };
    measure({&measurer_}, options_.measure, stopping_rule, progress);
  }

  void add_to(RunResult& result) const {
    result.measured.environment.merge(measurer_.environment());
    for (auto& judged : judge()) result.cases.push_back(std::move(judged));
    for (const auto& note : measurer_.notes()) add_once(result.notes, note);
    if (!passed_over_ratio_) return;
    result.notes.push_back(fmt::format("the ratios of {} were not held: they are for --threads {}",
                                       subject_.workload, subject_.own_threads));
  }

 private:
  void choose_thresholds() {
    rule_.stack.environment = measurer_.environment();
    if (measurer_.environment().facts.empty()) return;
    for (const auto& threshold :
         store_.in_force(subject_.workload, subject_.path, measurer_.environment())) {
      if (find_measurement(measurer_.measurements(), threshold.case_name) == nullptr) continue;
      if (options_.metric && threshold.metric != *options_.metric) continue;
      if (threshold.is_ratio() && has_other_threads()) {
        passed_over_ratio_ = true;
        continue;
      }
      rule_.thresholds.push_back(threshold);
    }
    rule_.limits_tested = std::max(rule_.limits_tested, rule_.thresholds.size());
    for (const auto& threshold : rule_.thresholds) {
      if (threshold.is_ratio()) measurer_.add_case(threshold.relative_to);
    }
  }

  /// Two cases scale differently, so a repro's CPU ratios hold for the thread count that it names.
  [[nodiscard]] bool has_other_threads() const {
    const Environment& loaded = measurer_.environment();
    const int own = subject_.own_threads;
    return own > 0 && !loaded.on_gpu() && loaded.fact(Fact::threads) != std::to_string(own);
  }

  [[nodiscard]] RunGoal choose_goal() const {
    RunGoal goal{options_.measure.effort,
                 {Metric::wall},
                 {},
                 options_.fewest_processes,
                 options_.until_decided};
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
      goal.always_detailed = subject_.cases_on_device();
    return goal;
  }

  [[nodiscard]] std::vector<RunCase> judge() const {
    std::vector<RunCase> cases;
    for (const auto& measurement : measurer_.measurements())
      cases.push_back(judge_case(measurement, measurer_.measurements(), rule_));
    return cases;
  }

  const ThresholdStore& store_;
  const RunOptions& options_;
  const Subject& subject_;
  Measurer measurer_;
  LimitRule rule_;
  bool passed_over_ratio_ = false;
};

}  // namespace

RunResult run_sides(const std::vector<Side>& sides, const ThresholdStore& store,
                    const RunOptions& options) {
  std::size_t cases_in_run = 0;
  for (const auto& [subject, sampler] : sides) {
    cases_in_run += subject.blank_measurements().size();
    if (!subject.fault)
      store.require_known_cases(subject.workload, subject.all_cases(), subject.path);
  }
  RunResult result;
  for (const auto& side : sides) {
    result.measured.stack = side.subject.stack.text;
    result.workload_files.merge(side.subject.workload_files());
    WorkloadRun run(side, store, options, cases_in_run);
    try {
      if (!side.subject.fault && !result.provenance.interrupted) {
        progress("measuring " + side.subject.workload);
        run.run();
        side.sampler->rest();
      }
    } catch (const Interrupted&) {
      result.provenance.interrupted = true;
    }
    run.add_to(result);
  }
  return result;
}

}  // namespace perfrepro
