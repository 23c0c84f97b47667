#include "studies/run.hpp"

#include <fmt/format.h>

#include "judge/intervals.hpp"
#include "judge/limit_rule.hpp"
#include "judge/recording.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// Enough for the sign test to confirm a regression among 30 limits.
constexpr std::size_t kRoundsToConfirm = 15;
constexpr std::size_t kMostRunRounds = 24;

class WorkloadRun {
 public:
  WorkloadRun(const Program& program, const Stack& stack, const ThresholdStore& store,
              const RunOptions& options, std::size_t cases_in_run)
      : store_(store),
        options_(options),
        measurer_(program, stack, options.measure, program.blank_measurements(stack.device)),
        workload_(program.workload),
        rule_{{}, {stack.spec.text}, cases_in_run, options.margin} {}

  void measure() {
    const Budget budget(options_.measure.budget_seconds);
    measurer_.start_ahead(
        std::min<int>(options_.measure.workers, static_cast<int>(options_.fewest_processes)));
    measurer_.wait_until_idle();
    if (measurer_.environment().facts.empty()) return;
    choose_thresholds();
    for (std::size_t round = 0; round < std::max(kMostRunRounds, options_.fewest_processes);
         ++round) {
      const Strings cases = cases_to_measure();
      const std::size_t needed =
          std::max(options_.fewest_processes, looks_regressed() ? kRoundsToConfirm : 0);
      if (cases.empty() || !budget.allows(round, needed)) break;
      measurer_.start_ahead(std::min<int>(options_.measure.workers, kFewestProcesses));
      measurer_.measure_round({cases, round == 0 ? cases : always_detailed(cases)});
    }
  }

  void keep_early_samples() { measurer_.keep_early_samples(); }

  void add_to(RunResult& result) const {
    result.measured.environment.merge(measurer_.environment());
    for (auto& judged : judge()) result.cases.push_back(std::move(judged));
    for (const auto& note : measurer_.notes()) add_once(result.notes, note);
    if (!passed_over_ratio_) return;
    result.notes.push_back(fmt::format("the ratios of {} were not held: they are for --threads {}",
                                       workload_.name(), workload_.declaration.threads));
  }

 private:
  void choose_thresholds() {
    rule_.stack.environment = measurer_.environment();
    for (const auto& threshold :
         store_.in_force(workload_.name(), workload_.path, measurer_.environment())) {
      if (find_measurement(measurer_.measurements(), threshold.case_name) == nullptr) continue;
      if (options_.metric && threshold.metric != *options_.metric) continue;
      if (threshold.is_ratio() && has_other_threads()) {
        passed_over_ratio_ = true;
        continue;
      }
      rule_.thresholds.push_back(threshold);
    }
    if (limits_any(Metric::first_call)) measurer_.compile_anew();
    rule_.questions = std::max(rule_.questions, rule_.thresholds.size());
    for (const auto& threshold : rule_.thresholds) {
      if (threshold.is_ratio()) measurer_.add_case(threshold.relative_to);
    }
  }

  /// Two cases scale differently, so a repro's CPU ratios hold for the thread count that it names.
  [[nodiscard]] bool has_other_threads() const {
    const Environment& loaded = measurer_.environment();
    const int own = workload_.declaration.threads;
    return own > 0 && !loaded.on_gpu() && loaded.fact(Fact::threads) != std::to_string(own);
  }

  [[nodiscard]] std::vector<RunCase> judge() const {
    std::vector<RunCase> cases;
    for (const auto& measurement : measurer_.measurements()) {
      cases.push_back(judge_case(measurement, measurer_.measurements(), rule_));
    }
    return cases;
  }

  [[nodiscard]] bool limits_any(Metric metric) const {
    return options_.metric == metric ||
           std::any_of(rule_.thresholds.begin(), rule_.thresholds.end(),
                       [&](const auto& threshold) { return threshold.metric == metric; });
  }

  [[nodiscard]] Strings always_detailed(const Strings& cases) const {
    const bool on_gpu = measurer_.environment().on_gpu();
    const Metric costly = on_gpu ? Metric::device : Metric::memory;
    if (options_.metric == costly || (on_gpu && options_.with_device_times)) return cases;
    Strings names;
    for (const auto& threshold : rule_.thresholds) {
      if (threshold.metric != costly) continue;
      names.push_back(threshold.case_name);
      if (threshold.is_ratio()) names.push_back(threshold.relative_to);
    }
    return names;
  }

  [[nodiscard]] Strings cases_to_measure() const {
    Strings names;
    Strings all;
    for (const auto& judged : judge()) {
      if (judged.measurement.fault) continue;
      all.push_back(judged.name());
      bool wanted = judged.measurement.samples.size() < options_.fewest_processes;
      for (const auto& limit : judged.limits) {
        if (limit.verdict != Verdict::inconclusive || !options_.until_decided) continue;
        wanted = true;
        if (!limit.relative_to.empty()) add_once(names, limit.relative_to);
      }
      if (wanted) add_once(names, judged.name());
    }
    // A first call pays for whatever the cases before it have not loaded, so keep them all.
    return !names.empty() && limits_any(Metric::first_call) ? all : names;
  }

  /// Every process so far is over a limit: that is not left undecided for lack of time.
  [[nodiscard]] bool looks_regressed() const {
    for (const auto& judged : judge()) {
      for (const auto& limit : judged.limits) {
        if (limit.verdict == Verdict::inconclusive && limit.measured.low > limit.limit) return true;
      }
    }
    return false;
  }

  const ThresholdStore& store_;
  const RunOptions& options_;
  Measurer measurer_;
  const Workload& workload_;
  LimitRule rule_;
  bool passed_over_ratio_ = false;
};

}  // namespace

RunResult run_programs(const std::vector<Program>& programs, const Stack& stack,
                       const ThresholdStore& store, const RunOptions& options) {
  std::size_t cases_in_run = 0;
  for (const auto& program : programs) {
    cases_in_run += program.blank_measurements(stack.device).size();
    if (!program.fault)
      store.require_known_cases(program.workload.name(), program.all_cases(),
                                program.workload.path);
  }
  RunResult result;
  result.measured.stack = stack.spec.text;
  for (const auto& program : programs) {
    const Workload& workload = program.workload;
    result.workload_files.merge(files_of({workload}));
    WorkloadRun run(program, stack, store, options, cases_in_run);
    try {
      if (!program.fault && !result.provenance.interrupted) {
        progress("measuring " + workload.name());
        run.measure();
      }
    } catch (const Interrupted&) {
      result.provenance.interrupted = true;
      run.keep_early_samples();
    }
    run.add_to(result);
  }
  return result;
}

}  // namespace perfrepro
