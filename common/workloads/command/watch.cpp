#include "workloads/command/watch.hpp"

#include <fmt/format.h>

#include "judge/job/schedule.hpp"
#include "machine/background.hpp"
#include "machine/memory.hpp"
#include "support/clock.hpp"
#include "support/progress.hpp"
#include "workloads/command/run_length.hpp"

namespace perfrepro {
namespace {

int rank_of(const Timeline& timeline) {
  const Span* process = last_span(timeline, Span::Kind::process);
  return process == nullptr ? 0 : static_cast<int>(process->count);
}

}  // namespace

Watch::Watch(const CommandLaunch& launch, const protocol::Setup& setup, const RunPlan& plan,
             std::optional<Marker> preferred)
    : spec_(launch.spec), preferred_(std::move(preferred)), run_(launch, setup, plan) {}

void Watch::look() {
  seen_ = {};
  const auto& timelines = run_.timelines();
  seen_.seconds = run_.seconds();
  seen_.has_ended = run_.ended().has_value();
  // Training comes before inference, then the lowest rank, and then whatever does most.
  std::optional<std::tuple<bool, Span::Kind, int, std::ptrdiff_t>> best;
  for (const auto& [process, timeline] : timelines) {
    const auto marker = find_marker(timeline, spec_.steps, preferred_);
    if (is_suite(timeline, marker, kLeastSeconds)) {
      seen_.is_suite = true;
      last_sign_of_life_ = std::max(last_sign_of_life_, timeline.back().end);
    }
    const std::tuple order(!marker, marker ? marker->kind : Span::Kind::call, rank_of(timeline),
                           -static_cast<std::ptrdiff_t>(timeline.size()));
    if (best && *best < order) continue;
    best = order;
    seen_.process = process;
    seen_.timeline = &timeline;
    seen_.marker = marker;
  }
  if (seen_.is_suite) seen_.marker.reset();
  if (!seen_.marker) return;
  seen_.series = steps_of(*seen_.timeline, *seen_.marker, seen_.seconds);
  last_sign_of_life_ = seen_.timeline->back().end;
  for (const auto& [process, timeline] : timelines) {
    if (last_span(timeline, seen_.marker->kind) == nullptr) continue;
    seen_.ranks[rank_of(timeline)] = &timeline;
    ++seen_.stepping_processes;
  }
}

void Watch::look_at_machine() {
  if (seen_.has_ended || !seen_.marker || seen_.seconds < looked_at_machine_ + 1) return;
  looked_at_machine_ = seen_.seconds;
  if (cpu_monitor_) {
    note_disturbances(disturbed_ = {}, *cpu_monitor_, /*waiting_counts=*/true);
  } else {
    cpu_monitor_.emplace(seen_.process);
  }
  std::vector<pid_t> others = descendants(run_.process());
  others.push_back(run_.process());
  others.erase(std::remove(others.begin(), others.end(), seen_.process), others.end());
  mebibytes_of_others_ = std::max(mebibytes_of_others_, proportional_mebibytes(others));
}

const SeenRun& Watch::until(const std::function<bool(const SeenRun&)>& has_enough) {
  while (!advance(has_enough)) {
  }
  return seen_;
}

bool Watch::advance(const std::function<bool(const SeenRun&)>& has_enough) {
  // Looking must not take the program's cores from it.
  constexpr double kLeastWait = 0.1;
  constexpr double kWaitOverLooking = 30;
  run_.wait(kLeastWait);
  if (run_.is_paused()) run_.timelines();  // which tell how long it was paused before
  if (!run_.ended() && run_.seconds() < next_look_) return false;
  const Stopwatch looking;
  look();
  look_at_machine();
  const std::size_t steps = seen_.series.steps.size();
  if (seen_.has_ended && !run_.ended()->ok())
    run_.fail_with_status(steps > 0        ? "after " + counted(steps, "step")
                          : seen_.is_suite ? ""
                                           : "before its first step");
  if (seen_.has_ended || (steps > 1 && has_enough(seen_))) return true;
  if (seen_.seconds - last_sign_of_life_ > spec_.timeout_seconds) {
    run_.fail(fmt::format(
        "it hung{}: in {:g} s it neither ended nor went on stepping an optimizer or calling a "
        "module, so it was stopped; --timeout allows longer, and --figure measures a number that "
        "it prints",
        steps > 0 || seen_.is_suite ? "" : ", or has no steps that can be found",
        spec_.timeout_seconds));
  }
  if (seen_.seconds >= told_at_ + kSecondsBetweenNews) {
    told_at_ = seen_.seconds;
    show_status(fmt::format("watching it, {:.0f} s{}", seen_.seconds,
                            seen_.is_suite ? "" : ": " + counted(steps, "step")));
  }
  next_look_ = seen_.seconds + std::max(kLeastWait, kWaitOverLooking * looking.seconds());
  return false;
}

void Watch::cut_pass_after(double seconds) {
  constexpr double kFewestBatches = 12;
  const std::vector<LoaderPass> passes = passes_in(*seen_.timeline);
  if (passes.empty() || seen_.ranks.size() > 1) return;
  const LoaderPass& pass = *max_by(passes, [](auto& one) { return one.last_batch_end; });
  const double taken = pass.last_batch_end - pass.first_batch_end;
  if (contains(cut_, pass.number) || pass.is_limited || pass.batches < kFewestBatches ||
      taken < seconds || pass.seconds_left() < taken)
    return;
  cut_.push_back(pass.number);
  run_.request("cut", cut_);
}

}  // namespace perfrepro
