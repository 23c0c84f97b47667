#include "judge/job/gpu_clock.hpp"

#include <algorithm>
#include <cmath>

namespace perfrepro {
namespace {

/// When something was queued, and when the GPU reached it.
using Knot = std::pair<double, double>;

bool is_work(const Span& span) { return span.kind <= Span::Kind::call; }

/// Between two events that were both in the queue, the host's times tell only when the queue was
/// full. The work is then spread evenly.
std::vector<Knot> with_work_between(const std::vector<Knot>& events, const Timeline& timeline) {
  std::vector<Knot> knots = {events.front()};
  auto span = timeline.begin();
  for (std::size_t next = 1; next < events.size(); ++next) {
    const auto [queued, reached] = events[next - 1];
    std::vector<double> ends;
    for (; span != timeline.end() && span->end < events[next].first; ++span) {
      if (is_work(*span) && span->end > queued && reached >= events[next].first)
        ends.push_back(span->end);
    }
    const double each =
        (events[next].second - reached) / std::max(1.0, static_cast<double>(ends.size()));
    for (std::size_t index = 0; index < ends.size(); ++index)
      knots.emplace_back(ends[index], reached + each * static_cast<double>(index + 1));
    knots.push_back(events[next]);
  }
  return knots;
}

}  // namespace

Timeline on_gpu_clock(Timeline timeline) {
  std::vector<Knot> events;
  // No event is reached before it is queued, and one that finds the GPU idle is reached at once.
  double origin = -INFINITY;
  for (const Span& span : timeline) {
    if (span.kind != Span::Kind::gpu) continue;
    events.emplace_back(span.start, span.value);
    origin = std::max(origin, span.start - span.value);
  }
  if (events.size() < 2) return timeline;
  for (auto& [queued, reached] : events) reached += origin;
  const std::vector<Knot> knots = with_work_between(events, timeline);
  const auto moved = [&](double time) {
    const auto after = std::upper_bound(knots.begin(), knots.end(), Knot(time, HUGE_VAL));
    if (after == knots.begin()) return time;
    const auto& [queued, reached] = after[-1];
    if (after == knots.end()) return std::max(time, reached);
    return reached + (after->second - reached) * (time - queued) / (after->first - queued);
  };
  const auto [last_queued, last_reached] = events.back();
  const double between_events = last_reached - events[events.size() - 2].second;
  const bool is_behind = last_reached - last_queued > between_events;
  Timeline kept;
  for (Span& span : timeline) {
    if (is_behind && is_work(span) && span.end > last_queued && span.end < last_reached) continue;
    // What the recording took does not grow with the queue.
    const double seconds = span.seconds();
    span.end = moved(span.end);
    span.start = span.kind == Span::Kind::own ? std::max(span.end - seconds, moved(span.start))
                                              : moved(span.start);
    kept.push_back(std::move(span));
  }
  return kept;
}

}  // namespace perfrepro
