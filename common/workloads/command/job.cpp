#include "workloads/command/job.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "judge/compare_rule.hpp"
#include "judge/job/samples.hpp"
#include "machine/control_groups.hpp"
#include "machine/gpu_monitor.hpp"
#include "machine/host.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"
#include "workloads/command/plain_runs.hpp"
#include "workloads/command/timer_runs.hpp"

namespace perfrepro {
namespace {

Strings what_was_not_seen(const SeenRun& seen) {
  const StepSeries& series = seen.series;
  Strings parts;
  if (series.cut_passes > 0) {
    parts.push_back(fmt::format("the later batches of {} over its data",
                                counted(series.cut_passes, "shortened pass")));
  }
  if (seen.has_ended) return parts;
  const double steps = series.steps_seen();
  if (series.cycles == 0) {
    parts.emplace_back(series.generates         ? "the end of a request"
                       : series.epoch_steps > 0 ? "the end of an epoch"
                                                : "the end of one turn of its outermost loop");
  }
  parts.push_back(series.total_steps > steps
                      ? fmt::format("what follows step {} of about {}", format_count(steps),
                                    format_count(series.total_steps))
                      : fmt::format("what follows step {}", format_count(steps)));
  return parts;
}

std::string what_the_job_is(const SeenRun& seen, const JobShape& shape) {
  const std::string& loop = seen.series.loop;
  if (seen.has_ended && seen.series.cut_passes == 0) return "it was run to its end";
  if (seen.has_ended) return "it was run to its end with its epochs cut short, and is projected";
  if (shape.total_steps > 0) {
    return "it is projected to the end of its " +
           (includes(loop, ":") ? "loop at " + loop : "trainer's " + loop);
  }
  return "its loops do not tell when it ends, so its time is that of one cycle of " +
         counted(static_cast<std::size_t>(shape.cycle_steps), "step");
}

/// What the cases `step` and `job` say of themselves, from the first process of a side.
CaseNotes notes_of_step(const SeenRun& seen) {
  CaseNotes notes;
  notes.is_command = true;
  notes.compiles = last_span(*seen.timeline, Span::Kind::compile) != nullptr;
  notes.remark = describe(*seen.marker, *seen.timeline);
  notes.items = samples_per_step(seen.series);
  notes.items_name = notes.items <= 0 ? "" : seen.series.generates ? "tokens" : "samples";
  return notes;
}

CaseNotes notes_of_job(const SeenRun& seen, const JobShape& shape) {
  CaseNotes notes = notes_of_step(seen);
  const bool is_cycle = shape.total_steps <= 0;
  notes.remark = what_the_job_is(seen, shape);
  if (notes.items <= 0) {
    notes.items = 1;
    notes.items_name = "steps";
  }
  notes.items *= is_cycle ? shape.cycle_steps : shape.total_steps;
  const Strings not_seen = what_was_not_seen(seen);
  notes.job = JobNotes{!not_seen.empty(), is_cycle, not_seen};
  return notes;
}

void plan_later_runs(FirstRun& first, const SeenRun& seen, SharedPlan& plan) {
  const std::vector<JobStep>& steps = seen.series.steps;
  std::size_t fewest = 2;
  while (fewest < steps.size() && !has_fewest_steps(fewest, steps[fewest - 1].end - steps[0].end,
                                                    kLeastSecondsBesidePartner))
    ++fewest;
  const double tolerance = default_tolerance(first.environment.on_gpu());
  const double needed = steps_needed(seen.series, first.shape, fewest, tolerance);
  const double early =
      steps_needed(seen.series, first.shape, fewest, tolerance, /*allows_for_drift=*/true);
  first.must_end_despite_drift = std::isinf(early);
  if (!std::isinf(early)) plan.early_steps = std::max(plan.early_steps, early);
  plan.ratio_holds_early = false;
  plan.has_ended = plan.has_ended || seen.has_ended;
  ++plan.sides_seen;
  first.must_end = std::isinf(needed);
  if (!first.must_end) plan.steps_needed = std::max(plan.steps_needed, needed);
  plan.must_end = plan.must_end || first.must_end;
  const double cycle = shape_of(seen.series, /*has_ended=*/false).cycle_steps;
  plan.steps_explained =
      std::max({plan.steps_explained, plan.steps_needed, 2 * cycle + 1, double{kFewestSteps}});
  first.seconds_of_steps = seen.seconds_of_steps();
  first.warm_up_steps = std::min(fewest, steps.size()) / 4 + 1;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (!steps[index].is_usual) first.unusual_steps.push_back(index);
  }
  for (const Span& span : *seen.timeline) {
    if (span.kind != Span::Kind::process) continue;
    first.rank = static_cast<int>(span.count);
    first.steps_on_main_thread = first.steps_on_main_thread && span.place.empty();
  }
}

Sample sample_of_step(Watch& watch, const SeenRun& seen, const FirstRun& first, Device device) {
  Sample step = step_sample(seen.series, *seen.timeline);
  if (!first.environment.on_gpu()) {
    step.figures[Metric::memory] += watch.mebibytes_of_others();
    step.disturbances = watch.disturbed().disturbances;
    step.kept_waiting = watch.disturbed().kept_waiting;
    return step;
  }
  step.figures.erase(Metric::device);
  if (const auto gpu = seen.has_ended ? std::nullopt : find_gpu(device.gpu))
    step.disturbances = GpuMonitor(*gpu).disturbances(static_cast<unsigned>(seen.ranks.size()));
  return step;
}

/// From the next steps of a process that is still running, and else from a new one. The medians
/// pass over the steps that are not usual.
void add_device_time(Sample& step, const CommandLaunch& launch, const protocol::Setup& setup,
                     CommandRun& timed, FirstRun& first) {
  Json request = pass_request("device_time", first);
  request["unusual"] = Json::array();
  std::optional<CommandRun> fresh;
  if (!timed.ended()) request["after"] = 0;
  CommandRun& run =
      timed.ended() ? fresh.emplace(launch, setup, RunPlan{/*records_steps=*/true}) : timed;
  run.request("pass", request);
  const auto details = run.await_pass();
  if (details && details->find("failed"))
    add_once(first.notes, "it has no device time: " + details->text_of("failed"));
  Numbers busy;
  Numbers launches;
  for (const auto& work : details ? details->items_of("steps") : std::vector<JsonNode>{}) {
    busy.push_back(work.at("busy_ms").number());
    launches.push_back(work.at("launches").number());
  }
  if (busy.empty()) return;
  step.figures[Metric::device] = step.means[Metric::device] = median(busy);
  step.launches = median(launches);
  first.is_launch_bound = is_launch_bound(*step.launches, median(busy), step.figures[Metric::wall]);
}

/// Another process would fight it for a GPU, for the user's files or, among ranks, for the turn.
protocol::Company company_for(const CommandLaunch& launch, const Watch& watch,
                              const Environment& loaded) {
  const SeenRun& seen = watch.seen();
  // Background work goes on in a pause, so a step that waits for any would seem quicker.
  constexpr double kNeverWaits = 0.9;
  // What a start that mostly waits is waiting for may need all the cores.
  const long cores = std::lround(cores_until_first_step(seen.series, *seen.timeline));
  return {!loaded.on_gpu() && !launch.command.launcher.empty() && seen.stepping_processes == 1,
          busy_share_of_steps(seen.series, *seen.timeline) +
                  watch.disturbed().kept_waiting.value_or(0) >=
              kNeverWaits,
          cores > 0 && 2 * cores <= physical_cores()};
}

/// Says whether it is to be timed by steps. Throws CannotMeasure if it should have had some.
bool settle_steps(Watch& watch, const SeenRun& seen, const CommandSpec& spec, FirstRun& first,
                  SharedPlan& plan) {
  const std::size_t steps = seen.series.steps.size();
  if (plan.has_steps.value_or(false) && steps < 2) {
    if (spec.has_rival)
      throw CannotMeasure("only the other command has steps: time both whole with --steps none");
    first.fault = {Verdict::wrong,
                   "it did no work: it ended without the steps that the other side takes"};
    return false;
  }
  const bool has_steps = plan.has_steps.value_or(!seen.has_ended || steps >= kFewestSteps);
  const bool is_idle = seen.timeline != nullptr && has_idle_optimizer(*seen.timeline);
  if (!has_steps && !plan.has_steps &&
      ((is_idle && first.timers.empty()) || !spec.is_automatic())) {
    watch.run().fail(fmt::format(
        "it ended {}: give it arguments that let it go on, or time it whole with --steps none",
        is_idle || steps == 0 ? "before its first step" : "after only " + counted(steps, "step")));
  }
  plan.has_steps = has_steps;
  first.remark = steps > 1 ? "it is timed whole, since it has only " + counted(steps, "step")
                           : "it is timed whole, since no steps were found in it";
  return has_steps;
}

FirstRun first_run(const CommandLaunch& launch, const protocol::Setup& setup, SharedPlan& plan,
                   Watch& watch, bool may_cut) {
  const FirstRunRule rule{plan, setup.watch_seconds, launch.spec.timeout_seconds};
  SeenRun seen = watch.until([&](const SeenRun& so_far) {
    if (!plan.has_steps.value_or(true)) return false;
    if (plan.timers_need_end && so_far.seconds < launch.spec.timeout_seconds) return false;
    const auto decision = rule.decide(so_far, watch.has_cut());
    if (may_cut && decision.cuts_passes) watch.cut_pass_after(rule.cut_after());
    return decision.has_enough;
  });
  FirstRun first;
  const Description description = watch.run().describe(seen.process, launch.spec.timeout_seconds);
  first.environment = description.environment;
  first.fault = description.fault;
  if (first.fault) return first;
  choose_timers(watch, seen, first, plan);
  if (seen.is_suite || !settle_steps(watch, seen, launch.spec, first, plan)) {
    const double seconds = seen.seconds - description.seconds;
    if (seen.is_suite || !first.timers.empty()) {
      plan_timer_runs(launch, watch, first);
    } else if (seconds > kLeastSeconds) {  // a quick command is run several times for a sample
      first.samples["whole"] = whole_sample({1e3 * seconds}, first.remark);
    }
    return first;
  }
  if (seen.has_ended) {
    double& exit = seen.series.tail[JobPhase::other];
    exit = std::max(0.0, exit - description.seconds);
  }
  first.marker = seen.marker;
  if (!plan.marker) plan.marker = seen.marker;
  if (seen.ranks.size() > 1) first.environment.facts["ranks"] = std::to_string(seen.ranks.size());
  if (const auto slow = slow_rank_among(seen.ranks, *seen.marker); !slow.empty())
    first.notes.push_back(slow);
  if (setup.device.is_gpu() && !first.environment.on_gpu())
    first.notes.emplace_back("the command does not use the GPU, so it is judged as on a CPU");
  first.shape = shape_of(seen.series, seen.has_ended);
  first.cut_after = watch.has_cut() ? rule.cut_after() : 0;
  first.step_notes = notes_of_step(seen);
  first.job_notes = notes_of_job(seen, first.shape);
  first.step_notes.compile_phases = description.compile_phases;
  plan_later_runs(first, seen, plan);
  first.allowed_company = company_for(launch, watch, first.environment);
  const Span* usage = last_span(*seen.timeline, Span::Kind::usage);
  const double bytes = kBytesPerMebibyte * (usage->count + watch.mebibytes_of_others());
  first.footprint.host = {bytes, available_memory_bytes() - (seen.has_ended ? bytes : 0)};
  // It may have filled the compile cache, which all later runs find full, as the user's do.
  if (first.step_notes.compiles) return first;
  first.has_device_time = first.environment.on_gpu() && !seen.has_ended;
  first.samples = samples_of_run(launch, setup, watch, seen, first, first.has_device_time);
  add_timers_beside_steps(first.samples, first.timers, seen);
  return first;
}

}  // namespace

FirstRun watch_first_run(const CommandLaunch& launch, const protocol::Setup& setup,
                         SharedPlan& plan) {
  for (bool may_cut = true;; may_cut = false) {
    RunPlan recording{/*records_steps=*/true, /*describes=*/true};
    recording.records_timers = launch.spec.is_automatic();
    Watch watch(launch, setup, recording, plan.marker);
    try {
      return first_run(launch, setup, plan, watch, may_cut);
    } catch (const CannotMeasure&) {
      if (!watch.has_cut()) throw;  // else it may count on every batch
    }
  }
}

ProcessSamples samples_of_run(const CommandLaunch& launch, const protocol::Setup& setup,
                              Watch& watch, const SeenRun& seen, FirstRun& first,
                              bool with_device_time) {
  Sample step = sample_of_step(watch, seen, first, setup.device);
  if (with_device_time) add_device_time(step, launch, setup, watch.run(), first);
  const Sample job = job_sample(seen.series, *seen.timeline, first.shape, seen.has_ended, step);
  const Outputs results = results_in(*seen.timeline, *seen.marker);
  return {{"job", {{}, job, first.job_notes, results}},
          {"step", {{}, step, first.step_notes, results}}};
}

Json pass_request(const char* kind, const FirstRun& first) {
  constexpr int kFewestTraced = 3;
  return {{"kind", kind},
          {"marker", first.marker.value().fields()},
          {"rank", first.rank},
          {"after", first.warm_up_steps},
          {"unusual", first.unusual_steps},
          {"fewest_traced", kFewestTraced}};
}

}  // namespace perfrepro
