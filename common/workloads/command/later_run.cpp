#include "workloads/command/later_run.hpp"

#include <utility>

#include "judge/compare_rule.hpp"
#include "workloads/command/timer_runs.hpp"

namespace perfrepro {
namespace {

RunPlan plan_of_run(const CommandLaunch& launch, const FirstRun& first, const Round& round,
                    protocol::Company company) {
  constexpr double kTurnSeconds = 0.05;
  RunPlan plan{/*records_steps=*/true, /*describes=*/false,
               contains(round.deciding, Metric::first_call)};
  plan.records_timers = !first.timers.empty();
  if (company.has_partner) {
    plan.pauses_at = first.marker;
    plan.turn_seconds = company.takes_turns ? kTurnSeconds : launch.spec.timeout_seconds;
  }
  return plan;
}

}  // namespace

LaterRun::LaterRun(const CommandLaunch& launch, const protocol::Setup& setup, FirstRun& first,
                   SharedPlan& plan, const Round& round, protocol::Company company)
    : launch_(launch),
      setup_(setup),
      first_(first),
      plan_(plan),
      round_(round),
      company_(company),
      watch_(launch, setup, plan_of_run(launch, first, round, company), first.marker),
      stops_early_(company.takes_turns && plan.ratio_holds_early) {
  plan.partner.reset();
}

bool LaterRun::is_far_enough(const SeenRun& seen, bool allows_for_drift) const {
  const double seconds = seen.seconds_of_steps();
  const bool times_job =
      any_of(round_.cases, [](const auto& name) { return ends_with(name, "/job"); });
  const bool must_end =
      times_job && (allows_for_drift ? first_.must_end_despite_drift : first_.must_end);
  const double needed = allows_for_drift ? plan_.early_steps : plan_.steps_needed;
  const bool has_passed =
      !must_end && (seen.series.steps_seen() >= needed || seconds >= first_.seconds_of_steps);
  const double least_seconds = company_.has_partner ? kLeastSecondsBesidePartner : kLeastSeconds;
  const std::size_t steps = seen.series.steps.size();
  return (has_passed || !contains(round_.deciding, Metric::wall)) &&
         steps >= 2 * round_.most_calls() &&
         has_fewest_steps(steps, seconds, std::min(least_seconds, first_.seconds_of_steps / 2));
}

bool LaterRun::has_enough(const SeenRun& seen) {
  if (first_.cut_after > 0) watch_.cut_pass_after(first_.cut_after);
  // Until then, its steps may only be the warm-up of the real ones.
  if (seen.marker->kind != first_.marker->kind) return false;
  if (!early_seconds_ && is_far_enough(seen, /*allows_for_drift=*/true))
    early_seconds_ = time_of_job(seen.series, first_.shape, /*has_ended=*/false).total();
  return is_far_enough(seen, stops_early_) && has_read_timers();
}

bool LaterRun::has_read_timers() {
  const Strings wanted = timers_among(round_.cases, first_);
  if (wanted.empty() || plan_.timers_need_end) return wanted.empty();
  const std::vector<Timer> timers = watch_.run().timers(plan_.timer_names);
  return watch_.seen().seconds_of_steps() > 2 * first_.seconds_of_steps ||
         all_of(wanted, [&](const std::string& name) {
           const Timer* timer = find_timer(timers, name);
           return timer != nullptr && timer->readings.size() > 2;
         });
}

void LaterRun::compare_pace_with_partner() {
  if (!company_.takes_turns || !early_seconds_ || stops_early_) return;
  const SeenRun& seen = watch_.seen();
  const EarlyAndLate own{*early_seconds_,
                         time_of_job(seen.series, first_.shape, seen.has_ended).total()};
  if (const auto partner = std::exchange(plan_.partner, own))
    plan_.ratio_holds_early = ratio_holds_early(own, *partner, default_tolerance(/*on_gpu=*/false));
}

std::optional<ProcessSamples> LaterRun::take_turn() {
  CommandRun& run = watch_.run();
  run.resume();
  const auto is_enough = [this](const SeenRun& seen) { return has_enough(seen); };
  while (!watch_.advance(is_enough)) {
    if (run.is_paused()) last_pause_ = run.seconds();
    if (run.is_paused() && !first_pause_) first_pause_ = last_pause_;
    if (run.is_paused() || (company_.starts_together && !first_pause_)) return std::nullopt;
  }
  if (watch_.seen().series.steps.size() < 2) {
    run.fail(
        "it ended before its steps could be timed, though an earlier run had some: if it resumes "
        "from what it wrote, drop --keep-writes or give it {scratch} as its folder");
  }
  compare_pace_with_partner();
  // Once is enough to tell whether it is bound by launches.
  const bool with_device_time =
      first_.environment.on_gpu() &&
      (!std::exchange(first_.has_device_time, true) || contains(round_.deciding, Metric::device) ||
       (first_.is_launch_bound && !round_.detailed.empty()));
  const std::vector<Timer> timers = run.timers(plan_.timer_names);
  ProcessSamples samples =
      samples_of_run(launch_, setup_, watch_, watch_.seen(), first_, with_device_time);
  add_timers_beside_steps(samples, timers, watch_.seen());
  return samples;
}

int LaterRun::progress() const {
  return first_pause_ ? 1 + static_cast<int>(1e3 * (last_pause_ - *first_pause_)) : 0;
}

}  // namespace perfrepro
