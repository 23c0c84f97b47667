#include "judge/job/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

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

bool is_counter(const Span& span) {
  return span.kind == Span::Kind::loop || span.kind == Span::Kind::limit;
}

/// Follows the counters that are read between two batches of one pass.
class CountersOfPass {
 public:
  void add(LoaderPass& pass, const Span& counter) {
    const auto& [count, batches] =
        first_.try_emplace(counter.place, counter.count, pass.batches).first->second;
    if (counter.count <= count || pass.batches <= batches) return;
    add_once(pass.counters, counter.place);
    ends_[counter.place] = pass.batches + (counter.value - counter.count) *
                                              (pass.batches - batches) / (counter.count - count);
  }

  void limit(LoaderPass& pass) const {
    for (const auto& [place, end] : ends_) {
      if (end >= pass.length) continue;
      pass.length = end;
      pass.is_limited = true;
    }
  }

 private:
  /// By place: its first count with the batches taken by then, and the batch at which it ends.
  std::map<std::string, std::pair<double, double>> first_;
  std::map<std::string, double> ends_;
};

/// The batches that the loader of the steps did not give add to the weights of the pass's later
/// steps, and those of another to the validation.
void weigh_cut_pass(StepSeries& series, const LoaderPass& pass, bool feeds_steps) {
  ++series.cut_passes;
  const auto last = step_after(series, pass.last_batch_end);
  if (!feeds_steps) {
    (last == series.steps.end() ? series.tail : last->phases)[JobPhase::validation] +=
        pass.seconds_left();
    return;
  }
  const auto first = step_after(series, pass.first_batch_end);
  const auto later_half = first + (last - first) / 2;
  const auto usual =
      std::count_if(later_half, last, [](const JobStep& step) { return step.is_usual; });
  if (usual == 0) return;
  const double missing = (pass.length - pass.batches) / batches_per_step(series, pass);
  std::for_each(later_half, last, [&](JobStep& step) {
    if (step.is_usual) step.weight += missing / static_cast<double>(usual);
  });
}

/// What comes in the middle of an epoch goes by the count of steps, so the steps that were left out
/// would have had their share of it.
void weigh_events_within_epochs(StepSeries& series) {
  const double factor = series.steps_seen() / static_cast<double>(series.steps.size());
  for (JobStep& step : series.steps) {
    if (step.is_usual || step.begins_epoch || step.phases[JobPhase::compiling] > 0) continue;
    for (const JobPhase phase :
         {JobPhase::validation, JobPhase::saving, JobPhase::prompt, JobPhase::other})
      step.phases[phase] *= factor;
  }
}

/// The first reading of a counter, and each one at which it had moved on.
using Moves = std::vector<const Span*>;

/// In the order of their first readings. One that has gone back does not count the job.
std::vector<Moves> moves_of_loops(const Timeline& timeline) {
  std::vector<Moves> loops;
  Strings gone_back;
  for (const Span& span : timeline) {
    if (span.kind != Span::Kind::loop) continue;
    const auto known =
        find_if(loops, [&](const Moves& one) { return one[0]->place == span.place; });
    if (known != loops.end() && span.count < known->back()->count) {
      gone_back.push_back(span.place);
      loops.erase(known);
    } else if (known == loops.end() && !contains(gone_back, span.place)) {
      loops.push_back({&span});
    } else if (known != loops.end() && span.count > known->back()->count) {
      known->push_back(&span);
    }
  }
  return loops;
}

/// The place of the first counter among those that were read last, or nothing.
std::string outermost_loop(const Timeline& timeline) {
  std::string place;
  bool is_first = true;
  for (const Span& span : timeline) {
    is_first = is_first || span.kind == Span::Kind::process;
    if (span.kind == Span::Kind::loop && std::exchange(is_first, false)) place = span.place;
  }
  return place;
}

/// The steps of the job if this counter ends it, or 0 if that cannot be told.
double steps_until_end(StepSeries& series, const Moves& moves, bool counts_steps) {
  const auto steps_at = [&](const Span& span) {
    return counts_steps ? static_cast<double>(step_after(series, span.end) - series.steps.begin())
                        : steps_before(series, span.end);
  };
  const Span& from = *moves.at(moves.size() > 2 ? 1 : 0);
  const Span& to = *moves.back();
  const double per_iteration = moves.size() == 1
                                   ? series.epoch_steps
                                   : (steps_at(to) - steps_at(from)) / (to.count - from.count);
  return per_iteration > 0 ? std::round(steps_at(to) + (to.value - to.count) * per_iteration) : 0;
}

void find_end(StepSeries& series, const Timeline& timeline, const Strings& step_counters) {
  const std::vector<Moves> loops = moves_of_loops(timeline);
  // Those before it have ended.
  const auto outermost = find_if(loops, [place = outermost_loop(timeline)](const Moves& one) {
    return one[0]->place == place;
  });
  for (auto loop = outermost; loop != loops.end(); ++loop) {
    const Moves& moves = *loop;
    const Span& first = *moves.front();
    if (loop == outermost && !series.cycles && first.value > 1)
      series.cycles = moves.back()->count - first.count;
    // Any other must be seen to advance, since it may count only the epochs without progress.
    if (loop != outermost && moves.size() <= 2) continue;
    const bool counts_steps = contains(step_counters, first.place);
    const double steps = steps_until_end(series, moves, counts_steps);
    if (steps <= 0 || (series.total_steps > 0 && steps >= series.total_steps)) continue;
    series.total_steps = steps;
    series.loop = first.place;
    series.loop_counts_steps = counts_steps;
  }
}

}  // namespace

std::vector<LoaderPass> passes_in(const Timeline& timeline) {
  std::map<int, std::pair<LoaderPass, CountersOfPass>> passes;
  std::vector<const Span*> since_batch;
  double pass_of_batch = 0;
  for (const Span& span : timeline) {
    if (is_counter(span)) since_batch.push_back(&span);
    if (span.kind < Span::Kind::pass || span.kind > Span::Kind::cut) continue;
    auto& [pass, counters] = passes[static_cast<int>(span.value)];
    if (span.kind == Span::Kind::pass) {
      pass = {static_cast<int>(span.value), span.place, span.count};
    } else if (span.kind == Span::Kind::cut) {
      pass.was_cut = true;
    } else {
      if (std::exchange(pass_of_batch, span.value) != span.value) since_batch.clear();
      for (const Span* counter : std::exchange(since_batch, {})) counters.add(pass, *counter);
      if (pass.batches++ == 0) pass.first_batch_end = span.end;
      pass.last_batch_end = span.end;
    }
  }
  std::vector<LoaderPass> all;
  all.reserve(passes.size());
  for (auto& [number, seen] : passes) seen.second.limit(all.emplace_back(std::move(seen.first)));
  return all;
}

void find_schedule(StepSeries& series, const Timeline& timeline, const std::string& loader) {
  Strings step_counters;
  double most_batches = 1;
  for (const LoaderPass& pass : passes_in(timeline)) {
    if (pass.was_cut && pass.batches < pass.length)
      weigh_cut_pass(series, pass, pass.loader == loader);
    if (pass.loader != loader) continue;
    for (const auto& place : pass.counters) add_once(step_counters, place);
    if (pass.batches <= most_batches) continue;
    most_batches = pass.batches;
    if (const double rate = batches_per_step(series, pass); rate > 0)
      series.epoch_steps = std::round(pass.length / rate);
  }
  weigh_events_within_epochs(series);
  if (series.generates) {
    series.cycles =
        std::count_if(series.steps.begin() + 1, series.steps.end(),
                      [](const JobStep& step) { return step.phases[JobPhase::prompt] > 0; });
  }
  find_end(series, timeline, step_counters);
}

}  // namespace perfrepro
