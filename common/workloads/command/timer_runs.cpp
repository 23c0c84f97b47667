#include "workloads/command/timer_runs.hpp"

#include <cmath>

#include "machine/control_groups.hpp"
#include "machine/host.hpp"
#include "support/units.hpp"
#include "workloads/command/plain_runs.hpp"

namespace perfrepro {
namespace {

RunPlan plan_of_timer_run(const FirstRun& first, const Round& round, protocol::Company company) {
  constexpr double kTurnSeconds = 0.005;
  RunPlan plan;
  plan.turn_seconds = kTurnSeconds;
  plan.has_empty_compile_cache = contains(round.deciding, Metric::first_call);
  plan.records_timers = true;
  if (first.is_suite) plan.only = timers_among(round.cases, first);
  if (company.takes_turns) plan.pauses_at = Marker{Span::Kind::timer, {}};
  return plan;
}

/// Leaves out those that failed.
ProcessSamples samples_of_timers(const std::vector<Timer>& timers) {
  ProcessSamples samples;
  for (const Timer& timer : timers) {
    if (!timer.failure) samples[timer.name] = {{}, timer_sample(timer), timer_notes(timer)};
  }
  return samples;
}

}  // namespace

void choose_timers(Watch& watch, const SeenRun& seen, FirstRun& first, SharedPlan& plan) {
  // A training script also times what is too short to matter, such as its wait for each batch.
  constexpr double kLeastShareOfTraining = 0.05;
  const bool has_steps = seen.series.steps.size() >= kFewestSteps || !seen.has_ended;
  const bool trains = has_steps && seen.marker && seen.marker->kind != Span::Kind::call &&
                      seen.marker->kind != Span::Kind::replay;
  // Following every process of a long job to its end would only repeat what its job says.
  const bool can_end = seen.has_ended && !watch.has_cut() &&
                       (!trains || seen.seconds_of_steps() <= kPatienceSeconds);
  for (Timer& timer : watch.run().timers(plan.timer_names)) {
    const bool is_case =
        (can_end || (timer.readings.size() >= kFewestSteps && !watch.has_cut())) &&
        (!trains || timer.seconds() >= kLeastShareOfTraining * seen.seconds_of_steps());
    if (plan.timers && has_steps ? contains(*plan.timers, timer.name) : is_case)
      first.timers.push_back(std::move(timer));
  }
  if (plan.timers) return;
  plan.timers = mapped(first.timers, &Timer::name);
  plan.timers_need_end = can_end && !first.timers.empty();
}

void plan_timer_runs(const CommandLaunch& launch, Watch& watch, FirstRun& first) {
  if (first.timers.empty()) watch.run().fail("none of its cases ran");
  first.is_suite = watch.seen().is_suite;
  const auto is_of_suite = [](const Timer& timer) { return timer.is_of_a_suite; };
  // A script's first process has hooks for steps, which would lengthen what its timers measure.
  if (any_of(first.timers, is_of_suite)) first.samples = samples_of_timers(first.timers);
  const auto& timelines = watch.run().timelines();
  const Span* usage = last_span(timelines.begin()->second, Span::Kind::usage);
  if (timelines.size() > 1 || usage == nullptr) return;
  const double bytes = kBytesPerMebibyte * usage->count;
  first.footprint.host = {bytes, available_memory_bytes() - bytes};
  // The start of a suite is not timed.
  const long cores = first.is_suite ? 1 : std::lround(usage->value / usage->end);
  first.allowed_company = {!first.environment.on_gpu() && !launch.command.launcher.empty(),
                           /*takes_turns=*/true, cores > 0 && 2 * cores <= physical_cores()};
}

void add_timers_beside_steps(ProcessSamples& samples, const std::vector<Timer>& timers,
                             const SeenRun& seen) {
  const CaseNotes step = samples.at("step").notes;
  for (auto& [name, sampled] : samples_of_timers(timers)) {
    if (2 * find_timer(timers, name)->calls() > static_cast<double>(seen.series.steps.size())) {
      sampled.notes.items = step.items;
      sampled.notes.items_name = step.items_name;
    }
    samples[name] = sampled;
  }
}

Strings timers_among(const Strings& cases, const FirstRun& first) {
  Strings names;
  for (const auto& name : cases) {
    const std::string own = within_workload(name);
    if (find_timer(first.timers, own) != nullptr) names.push_back(own);
  }
  return names;
}

TimerRun::TimerRun(const CommandLaunch& launch, const protocol::Setup& setup, FirstRun& first,
                   SharedPlan& plan, const Round& round, protocol::Company company)
    : first_(first),
      plan_(plan),
      company_(company),
      watch_(launch, setup, plan_of_timer_run(first, round, company), std::nullopt) {}

std::optional<ProcessSamples> TimerRun::take_turn() {
  CommandRun& run = watch_.run();
  run.resume(plan_.last_core);
  while (!watch_.advance([](const SeenRun& /*seen*/) { return false; })) {
    progress_ = run.last_pause().progress;
    if (run.is_paused()) plan_.last_core = run.last_pause().core;
    if (run.is_paused() || (company_.starts_together && company_.takes_turns && progress_ == 0))
      return std::nullopt;
  }
  const std::vector<Timer> timers = run.timers(plan_.timer_names);
  for (Timer& known : first_.timers) {
    if (const Timer* timer = find_timer(timers, known.name)) known.failure = timer->failure;
  }
  ProcessSamples samples = samples_of_timers(timers);
  if (!first_.is_suite) samples["whole"] = whole_sample({1e3 * run.seconds()}, first_.remark);
  return samples;
}

}  // namespace perfrepro
