#include "judge/job/steps.hpp"

#include <bitset>
#include <cmath>
#include <map>
#include <utility>

#include "judge/job/gpu_clock.hpp"
#include "judge/job/schedule.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

using SpanKind = Span::Kind;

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
