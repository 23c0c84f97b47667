#include "model/timeline.hpp"

#include <cmath>
#include <optional>

#include "support/text.hpp"

namespace perfrepro {
namespace {

std::optional<Span> parse_span(const std::string& line) {
  const Strings& names = names_of(Span::Kind{});
  const std::string_view name = std::string_view(line).substr(0, line.find(' '));
  const auto known = std::find(names.begin(), names.end(), name);
  if (known == names.end()) return std::nullopt;
  Span span{static_cast<Span::Kind>(known - names.begin())};
  const char* next = line.c_str() + name.size();
  for (double* number : {&span.start, &span.end, &span.count, &span.value}) {
    char* after = nullptr;
    *number = std::strtod(next, &after);
    const bool is_result = span.kind == Span::Kind::loss || span.kind == Span::Kind::output;
    if (after == next || !(std::isfinite(*number) || (is_result && number == &span.value)))
      return std::nullopt;
    next = after;
  }
  span.place = trim(next);
  return span.end >= span.start ? std::optional(span) : std::nullopt;
}

}  // namespace

const Strings& names_of(Span::Kind /*any*/) {
  static const Strings names = {
      "optimizer", "backward", "replay",     "call",      "new_optimizer", "save",
      "compile",   "train",    "eval",       "pass",      "batch",         "cut",
      "gpu",       "loss",     "output",     "loop",      "limit",         "process",
      "usage",     "thread",   "gpu_memory", "timer",     "benchmark",     "unfinished",
      "summed",    "failure",  "suite",      "autorange", "own",           "pause"};
  return names;
}

void OwnClock::add_pause(double start, double end) {
  pauses_.push_back({start, end, start - origin_ - reading_at(start)});
}

double OwnClock::reading_at(double time) const {
  const auto next = std::partition_point(pauses_.begin(), pauses_.end(),
                                         [&](const Pause& pause) { return pause.start < time; });
  if (next == pauses_.begin()) return time - origin_;
  const Pause& last = next[-1];
  return time - origin_ - last.paused_before - (std::min(time, last.end) - last.start);
}

std::size_t add_spans(Timeline& timeline, std::string_view text, OwnClock& clock) {
  const std::size_t size = text.rfind('\n') + 1;
  const auto known = static_cast<std::ptrdiff_t>(timeline.size());
  for (const auto& line : split(text.substr(0, size), '\n')) {
    auto span = parse_span(line);
    if (!span) continue;
    if (span->kind == Span::Kind::pause) {
      clock.add_pause(span->start / 1e9, span->end / 1e9);
      continue;
    }
    const double with_pauses = span->seconds() / 1e9;
    span->start = clock.reading_at(span->start / 1e9);
    span->end = clock.reading_at(span->end / 1e9);
    if (span->kind == Span::Kind::timer || span->kind == Span::Kind::benchmark)
      span->value -= clock.has_pauses() ? with_pauses - span->seconds() : 0;
    timeline.push_back(std::move(*span));
  }
  // Threads add theirs in any order, and the GPU's come late.
  const auto by_end = [](const Span& one, const Span& other) { return one.end < other.end; };
  const auto added = timeline.begin() + known;
  if (added == timeline.end()) return size;
  std::stable_sort(added, timeline.end(), by_end);
  std::inplace_merge(std::upper_bound(timeline.begin(), added, *added, by_end), added,
                     timeline.end(), by_end);
  return size;
}

const Span* last_span(const Timeline& timeline, Span::Kind kind) {
  const auto found = std::find_if(timeline.rbegin(), timeline.rend(),
                                  [&](const Span& span) { return span.kind == kind; });
  return found == timeline.rend() ? nullptr : &*found;
}

}  // namespace perfrepro
