#include "judge/job/samples.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "model/call_series.hpp"
#include "model/sample_signs.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// The processor time for each second of these steps, from counters of this kind.
double cores_in_use(const Timeline& timeline, const std::vector<const JobStep*>& steps,
                    Span::Kind kind) {
  double processor_seconds = 0;
  double seconds = 0;
  const Span* before = nullptr;
  for (const Span& span : timeline) {
    if (span.kind != kind) continue;
    const double middle = before == nullptr ? 0 : (before->end + span.end) / 2;
    const auto step =
        std::lower_bound(steps.begin(), steps.end(), middle,
                         [](const JobStep* one, double time) { return one->end < time; });
    if (before != nullptr && step != steps.end() &&
        middle >= (*step)->end - (*step)->phases.total()) {
      processor_seconds += span.value - before->value;
      seconds += span.end - before->end;
    }
    before = &span;
  }
  return seconds > 0 ? processor_seconds / seconds : 1;
}

/// As far as it was seen, and then at the rate of the later half of its steps and of whatever came
/// between them.
double processor_seconds(const StepSeries& series, const Timeline& timeline, double job_seconds) {
  const Span& last = *last_span(timeline, Span::Kind::usage);
  const double middle = series.steps[(series.steps.size() - 1) / 2].end;
  const Span* from = &last;
  for (const Span& span : timeline) {
    if (span.kind == Span::Kind::usage && span.end <= middle) from = &span;
  }
  const double rate = from == &last ? 1 : (last.value - from->value) / (last.end - from->end);
  return job_seconds >= last.end ? last.value + rate * (job_seconds - last.end)
                                 : rate * job_seconds;
}

/// At most one reading of this kind for each steady step.
MemoryReadings memory_over(const StepSeries& series, const Timeline& timeline, Span::Kind kind) {
  MemoryReadings held;
  std::size_t step = series.steps.size() / 2;
  for (const Span& span : timeline) {
    if (span.kind != kind || step == series.steps.size() || span.end < series.steps[step].end)
      continue;
    while (step < series.steps.size() && series.steps[step].end <= span.end) ++step;
    held.emplace_back(step, kind == Span::Kind::usage ? span.count : span.value);
  }
  return held;
}

/// Ranks meet in the backward pass and after it, so a rank that is waited for shows in what comes
/// before. An optimizer's step may hold all that, as Lightning's does.
double seconds_of_own_work(const Timeline& timeline, const Marker& marker) {
  Numbers seconds;
  std::optional<double> before_backward;
  double since = 0;
  for (const Span& span : timeline) {
    if (span.kind == Span::Kind::backward) {
      before_backward = before_backward.value_or(0) + std::max(0.0, span.start - since);
      since = span.end;
    }
    if (!marker.marks(span)) continue;
    seconds.push_back(std::exchange(before_backward, {}).value_or(span.end - since));
    since = span.end;
  }
  return seconds.empty() ? 0 : median(seconds);
}

}  // namespace

Sample step_sample(const StepSeries& series, const Timeline& timeline) {
  const std::vector<const JobStep*> steady = steady_steps(series, series.steps.size());
  Numbers times;
  PhaseTimes mean;
  for (const JobStep* step : steady) {
    times.push_back(1e3 * step->phases.total());
    mean.add(step->phases, 1e3 / static_cast<double>(steady.size()));
  }
  Sample sample;
  sample.calls = static_cast<int>(times.size());
  sample.figures[Metric::wall] = median(times);
  sample.means[Metric::wall] = mean.total();
  sample.figures[Metric::first_call] = 1e3 * series.steps[0].end;
  sample.longest_ms = max_of(times);
  sample.calls_ms = thinned_calls(times);
  sample.time_growth = growth_of(times);
  const double waiting = mean[JobPhase::waiting_for_data];
  sample.phases = {{"waiting_for_data", waiting}, {"rest", mean.total() - waiting}};
  if (const Span* memory = last_span(timeline, Span::Kind::gpu_memory)) {
    sample.figures[Metric::memory] = memory->value;
    sample.memory_growth_mib = leak_per_call(memory_over(series, timeline, memory->kind));
  } else if (const Span* usage = last_span(timeline, Span::Kind::usage)) {
    sample.figures[Metric::memory] = usage->count;
    sample.memory_growth_mib = leak_per_call(memory_over(series, timeline, usage->kind));
    sample.figures[Metric::device] = mean.total() * cores_in_use(timeline, steady, usage->kind);
  }
  return sample;
}

Sample job_sample(const StepSeries& series, const Timeline& timeline, const JobShape& shape,
                  bool has_ended, const Sample& step) {
  const PhaseTimes times = time_of_job(series, shape, has_ended);
  const double steps = shape.total_steps > 0 ? shape.total_steps : shape.cycle_steps;
  // In the order of JobPhase.
  const Strings names = {"start_up",         "compiling",  series.generates ? "tokens" : "steps",
                         "waiting_for_data", "validation", "saving",
                         "prompt",           "other"};
  Sample sample;
  sample.calls = 1;
  sample.figures = step.figures;
  sample.figures[Metric::wall] = sample.means[Metric::wall] = 1e3 * times.total();
  if (step.launches) {
    sample.launches = *step.launches * steps;
    sample.figures[Metric::device] *= steps;
  } else if (sample.figures.count(Metric::device) > 0) {
    sample.figures[Metric::device] = 1e3 * processor_seconds(series, timeline, times.total());
  }
  sample.disturbances = step.disturbances;
  sample.kept_waiting = step.kept_waiting;
  for (const JobPhase phase : PhaseTimes::kAll) {
    if (times[phase] > 0)
      sample.phases.push_back({names.at(static_cast<std::size_t>(phase)), 1e3 * times[phase]});
  }
  return sample;
}

double busy_share_of_steps(const StepSeries& series, const Timeline& timeline) {
  return cores_in_use(timeline, steady_steps(series, series.steps.size()), Span::Kind::thread);
}

double cores_until_first_step(const StepSeries& series, const Timeline& timeline) {
  const auto usage = find_if(timeline, [&](const Span& span) {
    return span.kind == Span::Kind::usage && span.end >= series.steps[0].end;
  });
  return usage == timeline.end() ? 0 : usage->value / usage->end;
}

double samples_per_step(const StepSeries& series) {
  const std::vector<const JobStep*> steady = steady_steps(series, series.steps.size());
  return sum_of(steady, &JobStep::samples) / static_cast<double>(steady.size());
}

Outputs results_in(const Timeline& timeline, const Marker& marker) {
  // Every process takes more steps than the third result is of.
  constexpr std::size_t kCompared = 3;
  const bool trains = last_span(timeline, Span::Kind::loss) != nullptr;
  Numbers sizes;
  for (const Span& span : timeline) {
    if (trains ? span.kind == Span::Kind::loss
               : span.kind == Span::Kind::output && span.place == marker.place)
      sizes.push_back(std::isfinite(span.value) ? span.value : NAN);
  }
  if (sizes.size() < kCompared) return {};
  // One overflow is usual with a loss scaler.
  const bool is_finite = !std::isnan(sizes.back()) || !std::isnan(sizes[sizes.size() - 2]);
  sizes.resize(kCompared);
  return {{{trains ? "losses" : "outputs", sizes, /*is_coarse=*/true, is_finite}}, {}};
}

std::string slow_rank_among(const std::map<int, const Timeline*>& ranks, const Marker& marker) {
  constexpr double kClearlyLonger = 1.5;
  std::multimap<double, int> by_work;
  for (const auto& [rank, timeline] : ranks)
    by_work.emplace(seconds_of_own_work(*timeline, marker), rank);
  if (by_work.size() < 2) return {};
  const auto [slowest, rank] = *by_work.rbegin();
  const double next = std::next(by_work.rbegin())->first;
  if (slowest < kClearlyLonger * next) return {};
  return fmt::format(
      "rank {} is the slow one: its data and forward pass take {} a step, and no other's over {}",
      rank, format_milliseconds(1e3 * slowest), format_milliseconds(1e3 * next));
}

}  // namespace perfrepro
