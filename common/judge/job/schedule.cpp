#include "judge/job/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace perfrepro {
namespace {

/// The first step that ends after this time.
std::vector<JobStep>::iterator step_after(StepSeries& series, double time) {
  return std::upper_bound(series.steps.begin(), series.steps.end(), time,
                          [](double when, const JobStep& step) { return when < step.end; });
}

double steps_before(StepSeries& series, double time) {
  double count = 0;
  std::for_each(series.steps.begin(), step_after(series, time),
                [&](const JobStep& step) { count += step.weight; });
  return count;
}

/// Over 1 with accumulation, and under 1 if a batch is generated from.
double batches_per_step(StepSeries& series, const LoaderPass& pass) {
  const auto steps =
      step_after(series, pass.last_batch_end) - step_after(series, pass.first_batch_end);
  return steps > 0 ? (pass.batches - 1) / static_cast<double>(steps) : 0;
}

}  // namespace

std::vector<LoaderPass> passes_in(const Timeline& timeline) {
  std::map<int, LoaderPass> passes;
  for (const Span& span : timeline) {
    if (span.kind < Span::Kind::pass || span.kind > Span::Kind::cut) continue;
    LoaderPass& pass = passes[static_cast<int>(span.value)];
    if (span.kind == Span::Kind::pass) {
      pass = {static_cast<int>(span.value), span.place, span.count, 0, span.start};
    } else if (span.kind == Span::Kind::cut) {
      pass.was_cut = true;
    } else {
      if (pass.batches++ == 0) pass.first_batch_end = span.end;
      pass.last_batch_end = span.end;
    }
  }
  std::vector<LoaderPass> all;
  all.reserve(passes.size());
  for (auto& [number, pass] : passes) all.push_back(std::move(pass));
  return all;
}

void weigh_cut_passes(StepSeries& series, const Timeline& timeline, const std::string& loader) {
  for (const LoaderPass& pass : passes_in(timeline)) {
    if (!pass.was_cut || pass.batches >= pass.length) continue;
    ++series.cut_passes;
    const auto last = step_after(series, pass.last_batch_end);
    if (pass.loader != loader) {
      (last == series.steps.end() ? series.tail : last->phases)[JobPhase::validation] +=
          pass.seconds_left();
      continue;
    }
    const auto first = step_after(series, pass.first_batch_end);
    const auto later_half = first + (last - first) / 2;
    const auto usual =
        std::count_if(later_half, last, [](const JobStep& step) { return step.is_usual; });
    if (usual == 0) continue;
    const double missing = (pass.length - pass.batches) / batches_per_step(series, pass);
    std::for_each(later_half, last, [&](JobStep& step) {
      if (step.is_usual) step.weight += missing / static_cast<double>(usual);
    });
  }
}

void find_schedule(StepSeries& series, const Timeline& timeline, const std::string& loader) {
  double most_batches = 1;
  for (const LoaderPass& pass : passes_in(timeline)) {
    if (pass.loader != loader || pass.batches <= most_batches) continue;
    most_batches = pass.batches;
    if (const double rate = batches_per_step(series, pass); rate > 0)
      series.epoch_steps = std::round(pass.length / rate);
  }
  const Span* latest = last_span(timeline, Span::Kind::loop);
  if (series.generates) {
    series.cycles =
        std::count_if(series.steps.begin() + 1, series.steps.end(),
                      [](const JobStep& step) { return step.phases[JobPhase::prompt] > 0; });
  }
  if (latest == nullptr) return;
  // The first sight of this loop, and each time that it had moved on.
  std::vector<const Span*> moves;
  for (const Span& span : timeline) {
    if (span.kind != Span::Kind::loop || span.place != latest->place) continue;
    if (!moves.empty() && span.count < moves.back()->count) return;  // it counts no iterations
    if (moves.empty() || span.count > moves.back()->count) moves.push_back(&span);
  }
  const Span& from = *moves.at(moves.size() > 2 ? 1 : 0);
  const Span& to = *moves.back();
  if (!series.cycles && latest->value > 1) series.cycles = to.count - moves.front()->count;
  const double done = steps_before(series, to.end);
  const double per_iteration =
      moves.size() == 1 ? series.epoch_steps
                        : (done - steps_before(series, from.end)) / (to.count - from.count);
  if (per_iteration <= 0) return;
  series.total_steps = std::round(done + (latest->value - to.count) * per_iteration);
  series.loop = latest->place;
}

}  // namespace perfrepro
