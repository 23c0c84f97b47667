#include "judge/job/steps.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <map>
#include <utility>

#include "judge/job/schedule.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

using SpanKind = Span::Kind;

/// When something was queued, and when the GPU reached it.
using Knot = std::pair<double, double>;

bool is_work(const Span& span) { return span.kind <= SpanKind::call; }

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

/// Moves each span to when the GPU got there, since a host may be far ahead of it. Spans that the
/// GPU is not known to have reached are dropped, unless it was keeping up.
Timeline on_gpu_clock(Timeline timeline) {
  std::vector<Knot> events;
  // No event is reached before it is queued, and one that finds the GPU idle is reached at once.
  double origin = -INFINITY;
  for (const Span& span : timeline) {
    if (span.kind != SpanKind::gpu) continue;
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
    span.start = span.kind == SpanKind::own ? std::max(span.end - seconds, moved(span.start))
                                            : moved(span.start);
    kept.push_back(std::move(span));
  }
  return kept;
}

/// The spans that end within one step.
struct StepSpans {
  Timeline::const_iterator first;
  Timeline::const_iterator last;
  double from = 0;
  double to = 0;

  [[nodiscard]] auto begin() const { return first; }
  [[nodiscard]] auto end() const { return last; }
};

/// What a step may hold beside its own work.
enum StepEvent : std::size_t {
  kValidates,
  kSaves,
  kCompiles,
  kBeginsEpoch,
  kReadsPrompt,
  kStepEvents
};
using StepEvents = std::bitset<kStepEvents>;

template <class Key>
Key greatest_key(const std::map<Key, double>& totals) {
  return totals.empty() ? Key{} : max_by(totals, [](auto& one) { return one.second; })->first;
}

class StepSplitter {
 public:
  StepSplitter(const Timeline& timeline, const Marker& marker, double now) : marker_(marker) {
    StepSpans next{timeline.begin(), timeline.end()};
    for (auto span = timeline.begin(); span != timeline.end(); ++span) {
      if (span->kind == SpanKind::process) cost_of_span_ = span->value;
      if (!marker.marks(*span)) continue;
      steps_.push_back({next.first, span + 1, next.from, span->end});
      next = {span + 1, timeline.end(), span->end};
    }
    tail_ = {next.first, timeline.end(), next.from, std::max(now, next.from)};
    find_what_is_usual();
  }

  [[nodiscard]] const std::string& loader() const { return loader_; }

  [[nodiscard]] StepSeries series() const {
    StepSeries series;
    series.generates = generates_;
    Numbers usual_seconds;
    for (const StepSpans& spans : steps_) {
      JobStep& step =
          series.steps.emplace_back(JobStep{spans.to, phases_of(spans), samples_in(spans)});
      const StepEvents events = events_in(spans);
      step.is_usual = series.steps.size() > 1 && (events & ~usual_events_).none();
      step.begins_epoch = series.steps.size() == 1 || events[kBeginsEpoch];
      if (step.is_usual) usual_seconds.push_back(step.phases[JobPhase::steps]);
    }
    const double typical = usual_seconds.empty() ? INFINITY : median(usual_seconds);
    for (JobStep& step : series.steps) {
      if (!step.is_usual) split_off_own_work(step.phases, typical, &step == series.steps.data());
    }
    series.tail = phases_of(tail_);
    series.tail[JobPhase::other] = std::exchange(series.tail[JobPhase::steps], 0);
    return series;
  }

 private:
  void find_what_is_usual() {
    std::map<std::string, double> steps_fed;
    std::map<std::string, double> seconds_called;
    std::map<std::string, std::size_t> calls;
    std::size_t single_tokens = 0;
    for (const StepSpans& spans : steps_) {
      const Span* last_batch = nullptr;
      for (const Span& span : spans) {
        if (span.kind == SpanKind::batch) last_batch = &span;
        if (span.kind != SpanKind::call || span.count <= 0) continue;
        seconds_called[span.place] += span.seconds();
        ++calls[span.place];
      }
      if (last_batch != nullptr) ++steps_fed[last_batch->place];
      if (marker_.kind == SpanKind::call && spans.last[-1].value == 1) ++single_tokens;
    }
    loader_ = greatest_key(steps_fed);
    model_ = marker_.kind == SpanKind::call ? marker_.place : greatest_key(seconds_called);
    for (const auto& [place, count] : calls) {
      if (2 * count < steps_.size()) seldom_called_.push_back(place);
    }
    generates_ = 2 * single_tokens > steps_.size() &&
                 (single_tokens < steps_.size() || !seldom_called_.empty());
    std::array<std::size_t, kStepEvents> counts{};
    for (const StepSpans& spans : steps_) {
      const StepEvents events = events_in(spans);
      for (std::size_t event = 0; event < kStepEvents; ++event)
        counts.at(event) += events[event] ? 1 : 0;
    }
    for (std::size_t event = 0; event < kStepEvents; ++event)
      usual_events_[event] = event != kCompiles && 2 * counts.at(event) > steps_.size() + 1;
  }

  [[nodiscard]] bool begins_validation(const Span& span) const {
    return marker_.kind != SpanKind::call &&
           (span.kind == SpanKind::eval || (span.kind == SpanKind::pass && span.place != loader_));
  }

  /// An encoder may read it, or the model outside the compiled function that makes the tokens.
  [[nodiscard]] bool is_prompt(const Span& span) const {
    return generates_ && span.kind == SpanKind::call &&
           (marker_.marks(span) ? span.value > 1 : contains(seldom_called_, span.place));
  }

  [[nodiscard]] bool is_of_loader(const Span& span) const {
    return (span.kind == SpanKind::pass || span.kind == SpanKind::batch) && span.place == loader_;
  }

  [[nodiscard]] StepEvents events_in(const StepSpans& spans) const {
    StepEvents events;
    for (const Span& span : spans) {
      if (begins_validation(span)) events.set(kValidates);
      if (span.kind == SpanKind::save) events.set(kSaves);
      if (span.kind == SpanKind::compile) events.set(kCompiles);
      if (span.kind == SpanKind::pass && span.place == loader_) events.set(kBeginsEpoch);
      if (is_prompt(span)) events.set(kReadsPrompt);
    }
    return events;
  }

  /// From eval() or another loader, until training goes on. A model is also loaded in that mode, so
  /// before the first step it takes a call to begin one.
  [[nodiscard]] std::pair<double, double> validation_in(const StepSpans& spans) const {
    const auto begins = std::find_if(spans.first, spans.last,
                                     [&](const Span& span) { return begins_validation(span); });
    if (usual_events_[kValidates] || begins == spans.last) return {};
    const bool is_first = spans.from == 0;
    if (is_first && marker_.kind == SpanKind::replay) return {};
    std::optional<double> start = is_first ? std::nullopt : std::optional(begins->start);
    double end = begins->end;
    double last_call = end;
    for (auto span = begins; span != spans.last; ++span) {
      if (span->kind == SpanKind::train || is_of_loader(*span))
        return {start.value_or(span->start), span->start};
      if (span->kind == SpanKind::backward) return {start.value_or(last_call), last_call};
      if (span->kind != SpanKind::call) continue;
      if (!start) start = span->start;
      last_call = span->start;
      end = span->end;
    }
    return {start.value_or(end), end};
  }

  /// What is not recognised is left in `steps`.
  [[nodiscard]] PhaseTimes phases_of(const StepSpans& spans) const {
    const auto [validation_start, validation_end] = validation_in(spans);
    PhaseTimes phases;
    phases[JobPhase::validation] = validation_end - validation_start;
    double own = 0;
    double compiled_in_call = 0;
    for (const Span& span : spans) {
      const double seconds = span.end - std::max(span.start, spans.from);
      const bool is_validating = span.end > validation_start && span.end <= validation_end;
      const auto take = [&](double& from) {
        from += seconds;
        if (is_validating) phases[JobPhase::validation] -= seconds;
      };
      if (span.kind == SpanKind::own) take(own);
      if (span.kind == SpanKind::save) take(phases[JobPhase::saving]);
      if (span.kind == SpanKind::compile) take(phases[JobPhase::compiling]);
      if (is_of_loader(span)) take(phases[JobPhase::waiting_for_data]);
      if (is_prompt(span)) phases[JobPhase::prompt] += std::max(0.0, seconds - compiled_in_call);
      compiled_in_call = span.kind == SpanKind::call      ? 0
                         : span.kind == SpanKind::compile ? compiled_in_call + seconds
                                                          : compiled_in_call;
      if (span.kind <= SpanKind::batch) own += cost_of_span_;
    }
    phases[JobPhase::validation] = std::max(0.0, phases[JobPhase::validation]);
    phases[JobPhase::steps] = std::max(0.0, spans.to - spans.from - own - phases.total());
    return phases;
  }

  [[nodiscard]] double samples_in(const StepSpans& spans) const {
    double samples = 0;
    for (const Span& span : spans) {
      const bool counts = loader_.empty() ? span.kind == SpanKind::call && span.place == model_
                                          : span.kind == SpanKind::batch && span.place == loader_;
      if (counts) samples += span.count;
    }
    return samples;
  }

  static void split_off_own_work(PhaseTimes& phases, double typical, bool is_first) {
    const double rest = phases[JobPhase::steps];
    phases[JobPhase::steps] = is_first && std::isinf(typical) ? 0 : std::min(rest, typical);
    phases[is_first ? JobPhase::start_up : JobPhase::other] = rest - phases[JobPhase::steps];
  }

  const Marker& marker_;
  std::vector<StepSpans> steps_;
  StepSpans tail_;
  double cost_of_span_ = 0;
  /// The places that feed the steps, and that take their samples.
  std::string loader_;
  std::string model_;
  Strings seldom_called_;
  bool generates_ = false;
  StepEvents usual_events_;
};

}  // namespace

double StepSeries::steps_seen() const { return sum_of(steps, &JobStep::weight); }

StepSeries steps_of(const Timeline& timeline, const Marker& marker, double now) {
  const bool uses_gpu = last_span(timeline, SpanKind::gpu) != nullptr;
  const Timeline moved = uses_gpu ? on_gpu_clock(timeline) : Timeline{};
  const Timeline& spans = uses_gpu ? moved : timeline;
  const StepSplitter splitter(spans, marker, now);
  StepSeries series = splitter.series();
  find_schedule(series, spans, splitter.loader());
  return series;
}

}  // namespace perfrepro
