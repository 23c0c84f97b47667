#include "judge/job/projection.hpp"

#include <cmath>

#include "support/statistics.hpp"

namespace perfrepro {
namespace {

/// Something that comes back every so many steps, as validation does.
struct Recurrence {
  double last_step = 0;
  /// 0 if it has not come back.
  double period = 0;
  double seconds = 0;
};

/// Of one step. A stall that is twice as long as any other is a one-off.
PhaseTimes steady_rate(const StepSeries& series, std::size_t count) {
  const std::vector<const JobStep*> steady = steady_steps(series, count);
  const JobStep* longest = nullptr;
  double second_longest = 0;
  for (std::size_t index = 1; index < count; ++index) {
    const JobStep* step = &series.steps[index];
    if (!step->is_usual) continue;
    if (longest == nullptr || step->phases.total() > longest->phases.total())
      std::swap(step, longest);
    if (step != nullptr) second_longest = std::max(second_longest, step->phases.total());
  }
  PhaseTimes sum;
  double weight = 0;
  for (const JobStep* step : steady) {
    if (step == longest && steady.size() > 1 && step->phases.total() > 2 * second_longest) continue;
    sum.add(step->phases, step->weight);
    weight += step->weight;
  }
  PhaseTimes rate;
  if (weight > 0) rate.add(sum, 1 / weight);
  return rate;
}

/// From its later occurrences, over and above a usual step.
Recurrence recurrence_of(JobPhase phase, const StepSeries& series, std::size_t count,
                         double usual) {
  // A step's own work is no event, however it varies.
  if (phase == JobPhase::steps) return {};
  const bool is_of_any_event = phase == JobPhase::other || phase == JobPhase::waiting_for_data;
  std::vector<std::pair<double, double>> occurrences = {{1, 0}};
  double seen = series.steps[0].weight;
  for (std::size_t index = 1; index < count; ++index) {
    const JobStep& step = series.steps[index];
    seen += step.weight;
    if (!step.is_usual && (is_of_any_event || step.phases[phase] > usual))
      occurrences.emplace_back(seen, std::max(0.0, step.phases[phase] - usual));
  }
  const double last = occurrences.back().first;
  double seconds = 0;
  double times = 0;
  for (; occurrences.size() > 1 && occurrences.back().first > last / 2 + 1;
       occurrences.pop_back()) {
    seconds += occurrences.back().second;
    ++times;
  }
  if (times == 0) return {};
  const double period = (last - occurrences.back().first) / times;
  const bool has_stopped = seen - last > 2 * period;
  if (has_stopped || (phase == JobPhase::compiling && times < 2)) return {};
  return {last, period, seconds / times};
}

/// The usual change from one eighth of its steady steps to the next, in logarithms. Neither a
/// lasting change of pace nor a stall raises it, since those are the program's and not the
/// machine's.
double noise_of(const StepSeries& series) {
  constexpr std::size_t kParts = 8;
  const std::vector<const JobStep*> steady = steady_steps(series, series.steps.size());
  if (steady.size() < kParts) return 0;
  const std::size_t size = steady.size() / kParts;
  std::array<Numbers, kParts> parts;
  for (std::size_t index = 0; index < size * kParts; ++index)
    parts.at(index / size).push_back(steady[index]->phases.total());
  Numbers changes;
  for (std::size_t part = 1; part < kParts; ++part) {
    const double ratio = median(parts.at(part)) / median(parts.at(part - 1));
    if (std::isnormal(ratio)) changes.push_back(std::abs(std::log(ratio)));
  }
  return changes.empty() ? 0 : median(changes);
}

/// The share of the steady steps' time that goes on stalls, but for the longest. Unlike their mean,
/// it does not change with the machine's speed.
double share_of_stalls(const StepSeries& series, std::size_t count) {
  constexpr double kStallOverTypical = 3;
  Numbers seconds;
  for (const JobStep* step : steady_steps(series, count)) seconds.push_back(step->phases.total());
  if (seconds.size() < 2) return 0;
  seconds.erase(std::max_element(seconds.begin(), seconds.end()));
  const double typical = median(seconds);
  double stalls = 0;
  double all = 0;
  for (const double one : seconds) {
    stalls += one > kStallOverTypical * typical ? one - typical : 0;
    all += one;
  }
  return all > 0 ? stalls / all : 0;
}

}  // namespace

std::vector<const JobStep*> steady_steps(const StepSeries& series, std::size_t count) {
  std::vector<const JobStep*> steady;
  for (std::size_t index = count / 2; index < count; ++index) {
    if (series.steps[index].is_usual) steady.push_back(&series.steps[index]);
  }
  if (steady.empty() && count > 1) steady.push_back(&series.steps[count - 1]);
  return steady;
}

JobShape shape_of(const StepSeries& series, bool has_ended) {
  if (has_ended)
    return {series.outruns_job() ? series.total_steps : series.steps_seen(), 1, series.tail};
  JobShape shape{series.total_steps, std::max(1.0, series.epoch_steps)};
  const std::size_t count = series.steps.size();
  const PhaseTimes rate = steady_rate(series, count);
  for (const JobPhase phase : PhaseTimes::kAll) {
    const double period = recurrence_of(phase, series, count, rate[phase]).period;
    shape.cycle_steps = std::max(shape.cycle_steps, std::round(period));
  }
  return shape;
}

PhaseTimes time_seen(const StepSeries& series) {
  PhaseTimes job = series.tail;
  for (const JobStep& step : series.steps) job.add(step.phases, step.weight);
  return job;
}

PhaseTimes project(const StepSeries& series, std::size_t count, const JobShape& shape) {
  const PhaseTimes rate = steady_rate(series, count);
  const bool has_end = shape.total_steps > 0;
  PhaseTimes job = shape.tail.value_or(PhaseTimes{});
  double seen = 0;
  for (std::size_t index = 0; has_end && index < count; ++index) {
    job.add(series.steps[index].phases, series.steps[index].weight);
    seen += series.steps[index].weight;
  }
  job.add(rate, has_end ? shape.total_steps - seen : shape.cycle_steps);
  for (const JobPhase phase : PhaseTimes::kAll) {
    const Recurrence again = recurrence_of(phase, series, count, rate[phase]);
    if (again.period == 0) continue;
    // The last one follows the last step, and so is in the tail. There are too many already if
    // a program that counts steps had its epochs cut short.
    const double to_come = (shape.total_steps - again.last_step) / again.period;
    job[phase] += again.seconds * (!has_end     ? shape.cycle_steps / again.period
                                   : shape.tail ? std::floor(to_come)
                                                : std::round(to_come));
  }
  for (const JobPhase phase : PhaseTimes::kAll) job[phase] = std::max(0.0, job[phase]);
  return job;
}

PhaseTimes time_of_job(const StepSeries& series, const JobShape& shape, bool has_ended) {
  const bool is_whole = has_ended && shape.total_steps > 0 && !series.outruns_job();
  return is_whole ? time_seen(series) : project(series, series.steps.size(), shape);
}

double steps_needed(const StepSeries& series, const JobShape& shape, std::size_t fewest,
                    double tolerance, bool allows_for_drift) {
  const std::size_t all = series.steps.size();
  const PhaseTimes whole = time_of_job(series, shape, shape.tail.has_value());
  const double job = whole.total();
  // Later processes borrow the tail, which must not hide a change.
  if (shape.tail && shape.tail->total() > tolerance * job) return INFINITY;
  const double step = steady_rate(series, all).total();
  // A machine's speed wanders further than it jumps, but was not seen to change by half.
  const double noise = noise_of(series);
  const double wandering = allows_for_drift ? std::min(8 * noise, std::log(1.5)) : 0;
  const double allowed = std::max({std::log1p(tolerance), 2 * noise, wandering});
  const double stalls = share_of_stalls(series, all);
  // Noise cannot explain a phase that is missing, and a slowdown may lie in it.
  const auto lacks_phase = [&](const PhaseTimes& projected) {
    return any_of(PhaseTimes::kAll, [&](JobPhase phase) {
      const bool matters = phase == JobPhase::prompt || whole[phase] > job * tolerance / 4;
      return matters && projected[phase] < whole[phase] / 2;
    });
  };
  const auto holds_at = [&](std::size_t count) {
    const PhaseTimes projected = project(series, count, shape);
    return !lacks_phase(projected) && share_of_stalls(series, count) >= stalls - tolerance / 2 &&
           std::abs(std::log(projected.total() / job)) <= allowed &&
           std::abs(std::log(steady_rate(series, count).total() / step)) <= allowed;
  };
  const auto next = [&](std::size_t count) { return std::min(all, count + count / 4 + 1); };
  std::size_t count = std::min(fewest, all);
  // At two lengths, since one may be right by chance.
  while (count < all && !(holds_at(count) && holds_at(next(count)))) count = next(count);
  if (count == all && shape.tail) return INFINITY;
  double weighted = 0;
  for (std::size_t index = 0; index < count; ++index) weighted += series.steps[index].weight;
  // A slower process takes fewer steps in the least time, and must still reach each phase.
  const std::size_t half = std::max<std::size_t>(2, count / 2);
  return count <= fewest && !lacks_phase(project(series, half, shape)) ? 0 : weighted;
}

bool ratio_holds_early(EarlyAndLate one, EarlyAndLate other, double tolerance) {
  const double ratio = std::log(one.late / other.late);
  // A large change need not be known as finely.
  return std::abs(std::log(one.early / other.early) - ratio) <=
         std::max(tolerance / 2, std::abs(ratio) / 8);
}

}  // namespace perfrepro
