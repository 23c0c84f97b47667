#include "harness/sampling/case_timer.hpp"

#include <numeric>

#include "model/call_series.hpp"
#include "support/ranges.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// Enough, however short they are, unless more are asked for.
constexpr std::size_t kMostCalls = 10000;

double total_of(const Numbers& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}
double mean_of(const Numbers& values) {
  return total_of(values) / static_cast<double>(values.size());
}

/// Tells slow calls that belong to the warm-up, such as a recompile, from stalls that come back.
struct WarmUpFinding {
  /// How many of the calls, from the first on, are still warm-up.
  std::size_t calls = 0;
  /// If the slow calls may be either: how many calls in all will tell. Otherwise 0.
  std::size_t calls_to_tell = 0;
};

/// `earlier` is the number of calls that came before these. Slow calls are warm-up once they have
/// stayed away for twice as many calls as it took them to appear.
WarmUpFinding find_warm_up(const Numbers& call_ms, std::size_t earlier) {
  // A call is slow if it takes this many times a late call, and is of a kind with the longest.
  constexpr double kSlowTimes = 2;
  constexpr double kShareOfLongest = 0.25;
  // Slow calls that add less than this to the total change no verdict.
  constexpr double kShareThatMatters = 0.05;
  if (call_ms.size() < 2) return {};
  const double late = median(
      Numbers(call_ms.begin() + static_cast<std::ptrdiff_t>(call_ms.size() / 2), call_ms.end()));
  const double longest = max_of(call_ms);
  const double slow = std::max(kSlowTimes * late, late + kShareOfLongest * (longest - late));
  double excess = 0;
  std::size_t count = 0;
  std::size_t end = 0;
  for (std::size_t index = 0; index < call_ms.size(); ++index) {
    if (call_ms[index] <= slow) continue;
    excess += call_ms[index] - late;
    ++count;
    end = index + 1;
  }
  if (excess <= kShareThatMatters * total_of(call_ms)) return {};
  const std::size_t enough = end + 2 * (earlier + end);
  if (call_ms.size() >= enough) return {end, 0};
  // Several slow calls with quick ones between them have come back already.
  const bool may_be_warm_up = count == 1 || 2 * count > end || 3 * end <= call_ms.size();
  return {0, may_be_warm_up ? enough : 0};
}

}  // namespace

void CaseTimer::warm_up() {
  double cpu_ms = 0;
  double wall_ms = 0;
  for (double spent = 0; spent < pace_.warm_up_ms && calls_made_ < kMostCalls;) {
    Call call = source_.call();
    spent += call.elapsed_ms;
    cpu_ms += call.cpu_ms;
    wall_ms += call.wall_ms;
    look_for_background_work();
    if (call.wall_ms >= 2 * pace_.warm_up_ms) {
      // One this long is too costly to throw away. If it was a one-off, that shows later.
      turns_ms_.push_back(call.wall_ms);
      keep(std::move(call));
    } else {
      warm_up_ms_.push_back(call.wall_ms);
      ++calls_made_;
    }
  }
  // A case that mostly sleeps may be waiting for something that goes on while it is stopped.
  has_background_work_ = has_background_work_ || cpu_ms < wall_ms / 2;
  take_stock();
}

void CaseTimer::take_turn(bool is_long) {
  // While a process is stopped, each of its waits may end: a DataLoader gains one batch a worker.
  // Against this many calls that is little.
  constexpr std::size_t kCallsOfLongTurn = 8;
  constexpr double kTurnsInLongTurn = 8;
  const double length = pace_.turn_ms * (is_long ? kTurnsInLongTurn : 1);
  std::vector<Call> turn;
  Numbers times;
  for (double spent = 0;
       (spent < length && turn.size() < kMostCalls) ||
       (is_long && turn.size() < kCallsOfLongTurn && spent < 2 * Pace{}.patience_ms);) {
    turn.push_back(source_.call());
    times.push_back(turn.back().wall_ms);
    spent += turn.back().elapsed_ms;
    note_memory(turn.back().elapsed_ms, turn.size());
  }
  turns_ms_.push_back(median(times));
  // The calls that used up such a gain are left out. Slow ones never are, so no stall can be lost.
  constexpr double kClearlyQuicker = 0.9;
  std::size_t first = 0;
  while (is_long && first < turn.size() / 4 && times[first] < kClearlyQuicker * turns_ms_.back())
    ++first;
  calls_made_ += first;
  for (std::size_t index = first; index < turn.size(); ++index) keep(std::move(turn[index]));
  look_for_background_work();
  take_stock();
}

void CaseTimer::finish_alone() {
  has_background_work_ = true;  // it makes no difference alone, so it is not looked for
  while (needs_more_) take_turn(/*is_long=*/false);
}

bool CaseTimer::wants(const protocol::Turn& turn) const {
  // A far slower side would otherwise make as many calls as its partner has turns.
  const bool has_time = elapsed_ms_ < 2 * std::max(pace_.patience_ms, pace_.sampling_ms);
  return needs_more_ || (turn.partner_needs_more && has_time && calls_.size() < 2 * kMostCalls);
}

void CaseTimer::keep(Call call) {
  ++calls_made_;
  elapsed_ms_ += call.elapsed_ms;
  calls_.push_back(std::move(call));
}

void CaseTimer::set_aside(std::size_t calls) {
  for (std::size_t index = 0; index < calls; ++index) {
    warm_up_ms_.push_back(calls_.front().wall_ms);
    elapsed_ms_ -= calls_.front().elapsed_ms;
    calls_.pop_front();
  }
}

void CaseTimer::note_memory(double elapsed_ms, std::size_t calls_of_turn) {
  since_memory_ms_ += elapsed_ms;
  if (!held_.empty() && since_memory_ms_ < pace_.turn_ms) return;
  since_memory_ms_ = 0;
  // Less what this object keeps of the calls.
  const double own =
      static_cast<double>((calls_.size() + calls_of_turn) * sizeof(Call)) / kBytesPerMebibyte;
  if (const auto held = source_.held_mebibytes())
    held_.emplace_back(static_cast<double>(calls_made_ + calls_of_turn), *held - own);
}

void CaseTimer::look_for_background_work() {
  // A look reads files for each thread, so after the first few only some are taken.
  constexpr int kEagerLooks = 8;
  if (has_background_work_ || !pace_.may_have_background_work ||
      (++looks_ > kEagerLooks && (looks_ % kEagerLooks != 0 || turns_ms_.empty())))
    return;
  has_background_work_ = source_.has_background_work();
}

bool CaseTimer::has_usual_amount() const {
  // Past this, fewer calls will do: a long call averages its own noise.
  constexpr std::size_t kUsualFewest = 5;
  const std::size_t count = calls_.size();
  if (count < std::max<std::size_t>(pace_.fewest_calls, calls_to_tell_)) return false;
  if (count >= kMostCalls) return true;
  if (elapsed_ms_ < pace_.sampling_ms) return false;
  if (static_cast<double>(count) >= pace_.wanted_calls) return true;
  // By the typical call, or a stall would use up the time in which the next is to be seen.
  const double typical_ms = median(each(&Call::elapsed_ms)) * static_cast<double>(count);
  return typical_ms >= pace_.patience_ms * (count < kUsualFewest ? 2 : 1);
}

void CaseTimer::take_stock() {
  constexpr std::size_t kTimesTheUsual = 4;
  constexpr std::size_t kAlwaysAffordable = 16;
  while (has_usual_amount()) {
    if (calls_to_give_up_ == 0)
      calls_to_give_up_ = kTimesTheUsual * calls_made_ + kAlwaysAffordable;
    const WarmUpFinding found = find_warm_up(each(&Call::wall_ms), calls_made_ - calls_.size() + 1);
    // A stall that cannot be told apart in time counts, which is the safe side.
    if (calls_made_ >= calls_to_give_up_ || (found.calls == 0 && found.calls_to_tell == 0)) {
      needs_more_ = false;
      return;
    }
    set_aside(found.calls);
    calls_to_tell_ = found.calls_to_tell;
  }
  needs_more_ = true;
}

Numbers CaseTimer::each(double Call::*figure) const { return mapped(calls_, figure); }

Sample CaseTimer::sample(bool on_gpu) const {
  const Numbers wall = each(&Call::wall_ms);
  Sample sample;
  sample.calls = static_cast<int>(wall.size());
  sample.figures[Metric::wall] = median(wall);
  sample.means[Metric::wall] = mean_of(wall);
  sample.longest_ms = max_of(wall);
  sample.calls_ms = thinned_calls(wall);
  sample.time_growth = growth_of(wall);
  sample.memory_growth_mib = leak_per_call(held_);
  if (on_gpu) sample.launching_ms = median(each(&Call::launching_ms));
  // The mean, because the kernel counts other threads' time only at its ticks.
  if (!on_gpu) sample.figures[Metric::device] = mean_of(each(&Call::cpu_ms));
  sample.phases = median_phases(mapped(calls_, &Call::phases));
  const double one_off =
      total_of(warm_up_ms_) - mean_of(wall) * static_cast<double>(warm_up_ms_.size());
  if (one_off > std::max(Pace{}.warm_up_ms, mean_of(wall))) sample.one_off_ms = one_off;
  return sample;
}

void CaseTimer::add_gpu_work(Sample& sample) const {
  const Numbers busy = each(&Call::busy_ms);
  sample.figures[Metric::device] = median(busy);
  sample.means[Metric::device] = mean_of(busy);
  sample.launches = median(each(&Call::launches));
}

}  // namespace perfrepro
