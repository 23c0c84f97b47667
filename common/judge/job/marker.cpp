#include "judge/job/marker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace perfrepro {
namespace {

struct Repeats {
  Marker marker;
  std::size_t count = 0;
  /// Without the first, which may compile or load.
  double seconds = 0;
  double first_end = 0;
  double last_end = 0;
};

std::vector<Repeats> repeats_of(const Timeline& timeline, Span::Kind kind) {
  std::map<std::string, Repeats> by_place;
  for (const Span& span : timeline) {
    if (span.kind != kind) continue;
    Repeats& repeats = by_place[span.place];
    if (repeats.count == 0) repeats = {{kind, span.place}, 0, -span.seconds(), span.end};
    ++repeats.count;
    repeats.seconds += span.seconds();
    repeats.last_end = span.end;
  }
  std::vector<Repeats> repeated;
  for (const auto& [place, repeats] : by_place) {
    if (repeats.count > 1) repeated.push_back(repeats);
  }
  return repeated;
}

std::optional<Repeats> eager_steps(const Timeline& timeline, const std::string& wanted) {
  if (const auto all = repeats_of(timeline, Span::Kind::optimizer);
      wanted != "module" && !all.empty()) {
    return *std::min_element(all.begin(), all.end(), [](const auto& one, const auto& other) {
      // Those that are one step apart are only caught at different points of a round.
      if (one.count + 1 < other.count || other.count + 1 < one.count)
        return one.count < other.count;
      return one.first_end > other.first_end;
    });
  }
  if (wanted == "optimizer") return std::nullopt;
  if (const auto all = repeats_of(timeline, Span::Kind::backward);
      wanted != "module" && !all.empty())
    return all.front();
  const auto all = repeats_of(timeline, Span::Kind::call);
  if (all.empty()) return std::nullopt;
  return *max_by(all, [](const auto& one) { return one.seconds; });
}

}  // namespace

std::optional<Marker> find_marker(const Timeline& timeline, const std::string& wanted,
                                  const std::optional<Marker>& preferred) {
  const auto eager = eager_steps(timeline, wanted);
  const Marker replay{Span::Kind::replay, ""};
  // The eager steps were then only the warm-up for a capture.
  const auto later_replays = count_if(timeline, [&](const Span& span) {
    return replay.marks(span) && (!eager || span.end > eager->last_end);
  });
  if (later_replays > (eager ? eager->count : 1)) return replay;
  if (!eager) return std::nullopt;
  if (preferred && preferred->kind == eager->marker.kind) {
    for (const auto& repeats : repeats_of(timeline, preferred->kind)) {
      if (repeats.marker.place == preferred->place) return preferred;
    }
  }
  return eager->marker;
}

std::string describe(const Marker& marker, const Timeline& timeline) {
  const std::string name = marker.place.substr(0, marker.place.find('#'));
  if (marker.kind == Span::Kind::replay)
    return "a step is from one replay of a CUDA graph to the next";
  if (marker.kind == Span::Kind::backward) return "a step is from one backward pass to the next";
  if (marker.kind == Span::Kind::call) {
    return fmt::format("a step is from one call of {} {} to the next",
                       name == marker.place ? "the compiled function" : "the module", name);
  }
  const std::size_t optimizers = repeats_of(timeline, marker.kind).size();
  return optimizers > 1 ? fmt::format("a step is a round of {} optimizers, which {}.step() ends",
                                      optimizers, name)
                        : fmt::format("a step is from one {}.step() to the next", name);
}

bool has_idle_optimizer(const Timeline& timeline) {
  return last_span(timeline, Span::Kind::new_optimizer) != nullptr &&
         last_span(timeline, Span::Kind::optimizer) == nullptr;
}

}  // namespace perfrepro
