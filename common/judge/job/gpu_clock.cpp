#include "judge/job/gpu_clock.hpp"

#include <algorithm>
#include <cmath>

namespace perfrepro {

Timeline on_gpu_clock(Timeline timeline) {
  // When each event was queued, and when it was reached.
  std::vector<std::pair<double, double>> events;
  // No event is reached before it is queued, and one that finds the GPU idle is reached at once.
  double origin = -INFINITY;
  for (const Span& span : timeline) {
    if (span.kind != Span::Kind::gpu) continue;
    events.emplace_back(span.start, span.value);
    origin = std::max(origin, span.start - span.value);
  }
  if (events.size() < 2) return timeline;
  for (auto& [queued, reached] : events) reached += origin;
  const auto moved = [&](double time) {
    const auto after = std::upper_bound(events.begin(), events.end(), std::pair(time, HUGE_VAL));
    if (after == events.begin()) return time;
    const auto& [queued, reached] = after[-1];
    if (after == events.end()) return std::max(time, reached);
    return reached + (after->second - reached) * (time - queued) / (after->first - queued);
  };
  const auto [last_queued, last_reached] = events.back();
  const double between_events = last_reached - events[events.size() - 2].second;
  const bool is_behind = last_reached - last_queued > between_events;
  Timeline kept;
  for (Span& span : timeline) {
    const bool is_work = span.kind <= Span::Kind::call;
    if (is_behind && is_work && span.start > last_queued && span.end < last_reached) continue;
    // What the recording took does not stretch with the queue.
    const double seconds = span.seconds();
    span.end = moved(span.end);
    span.start = span.kind == Span::Kind::own ? std::max(span.end - seconds, moved(span.start))
                                              : moved(span.start);
    kept.push_back(std::move(span));
  }
  return kept;
}

}  // namespace perfrepro
