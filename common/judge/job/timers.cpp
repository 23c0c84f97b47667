#include "judge/job/timers.hpp"

#include <set>

#include "support/ranges.hpp"

namespace perfrepro {
namespace {

/// A test or a cell that runs once and takes less is mostly its runner's own time.
constexpr double kShortestSingleRunMs = 1;

struct TimerPlace {
  /// The line that ends it, and its callers.
  Strings lines;
  std::string digests;
  std::string label;
};

TimerPlace parse_timer_place(const std::string& place) {
  const std::size_t tab = next_of(place, "\t", 0);
  TimerPlace parsed{{}, {}, trim(place.substr(tab))};
  const Strings words = split(place.substr(0, tab), ' ');
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (index == 1) continue;  // a loop's first pass may start it on another line
    const std::size_t sign = next_of(words[index], "@", 0);
    parsed.lines.push_back(words[index].substr(0, sign));
    parsed.digests += words[index].substr(sign);
  }
  return parsed;
}

/// Its line, and those callers that tell it from the other timers of that line.
std::string distinct_name(const Strings& lines, std::set<Strings> others) {
  std::string name;
  others.erase(lines);
  for (std::size_t depth = 0; depth < lines.size(); ++depth) {
    const std::size_t before = others.size();
    for (auto other = others.begin(); other != others.end();) {
      const bool is_alike = depth < other->size() && (*other)[depth] == lines[depth];
      other = is_alike ? std::next(other) : others.erase(other);
    }
    if (depth == 0 || others.size() < before) name += (depth > 0 ? "_from_" : "") + lines[depth];
  }
  return name;
}

void name_new_timers(const std::map<std::string, TimerPlace>& places, TimerNames& names) {
  constexpr std::size_t kMostSizes = 64;
  std::set<Strings> all_lines;
  std::set<std::string> taken;
  std::map<std::string, std::set<std::string>> labels;
  for (const auto& [text, place] : places) {
    all_lines.insert(place.lines);
    labels[place.digests].insert(place.label);
    taken.insert(lookup(names.by_lines, place.digests));
  }
  for (const auto& [text, place] : places) {
    if (names.by_lines.count(place.digests) > 0) continue;
    std::string name = distinct_name(place.lines, all_lines);
    while (!taken.insert(name).second) name += "_new";
    names.by_lines[place.digests] = name;
    if (labels[place.digests].size() > kMostSizes) names.unlabelled.push_back(place.digests);
  }
}

bool is_single_run(const Timer& timer) { return timer.is_of_a_suite && timer.calls() == 1; }

}  // namespace

double Timer::seconds() const { return sum_of(readings, &Span::value); }

double Timer::calls() const { return sum_of(readings, &Span::count); }

std::vector<Timer> timers_in(const std::vector<const Timeline*>& timelines, TimerNames& names) {
  std::vector<const Span*> spans;
  std::map<std::string, TimerPlace> places;
  for (const Timeline* timeline : timelines) {
    for (const Span& span : *timeline) {
      if (span.kind >= Span::Kind::timer && span.kind <= Span::Kind::failure)
        spans.push_back(&span);
      if (span.kind == Span::Kind::timer && places.count(span.place) == 0)
        places[span.place] = parse_timer_place(span.place);
    }
  }
  name_new_timers(places, names);
  const auto name_at = [&](const std::string& text) {
    const auto place = places.find(text);
    if (place == places.end()) return text.substr(0, text.find('\t'));
    const auto& [lines, digests, label] = place->second;
    const bool has_label = !label.empty() && !contains(names.unlabelled, digests);
    return names.by_lines.at(digests) + (has_label ? "[" + label + "]" : "");
  };
  std::vector<Timer> timers;
  std::map<std::string, std::size_t> positions;
  for (const Span* span : spans) {
    const auto [position, is_new] = positions.try_emplace(name_at(span->place), timers.size());
    Timer& timer = is_new ? timers.emplace_back(Timer{position->first}) : timers[position->second];
    if (span->kind == Span::Kind::unfinished) {
      timer.leaves_gpu_busy = true;
    } else if (span->kind == Span::Kind::summed) {
      timer.is_summed = true;
    } else if (span->kind == Span::Kind::failure) {
      timer.failure = trim(span->place.substr(timer.name.size()));
    } else {
      timer.is_of_a_suite = span->kind == Span::Kind::benchmark;
      timer.start = span->place.substr(timer.is_of_a_suite ? 0 : span->place.find(' ') + 1);
      timer.readings.push_back({span->kind, span->start, span->end, span->count, span->value});
    }
  }
  const auto times_no_work = [](const Timer& timer) {
    const auto has_no_calls = [](const Span& reading) { return reading.count <= 0; };
    return !timer.failure && (timer.readings.empty() || any_of(timer.readings, has_no_calls));
  };
  remove_where(timers, times_no_work);
  return timers;
}

const Timer* find_timer(const std::vector<Timer>& timers, const std::string& name) {
  const auto found = find_if(timers, [&](const Timer& timer) { return timer.name == name; });
  return found == timers.end() ? nullptr : &*found;
}

bool is_suite(const Timeline& timeline, const std::optional<Marker>& marker, double least_seconds) {
  bool picks_own_count = false;
  double self_counted = 0;
  double longest_stepping = 0;
  const Span* first_step = nullptr;
  for (const Span& span : timeline) {
    if (span.kind == Span::Kind::suite) return true;
    if (span.kind == Span::Kind::autorange) {
      picks_own_count = true;
      self_counted += span.seconds();
      first_step = nullptr;
    } else if (marker && marker->marks(span)) {
      if (first_step == nullptr) first_step = &span;
      longest_stepping = std::max(longest_stepping, span.end - first_step->end);
    }
  }
  return picks_own_count && longest_stepping <= self_counted + least_seconds;
}

Sample timer_sample(const Timer& timer) {
  const double least = is_single_run(timer) ? kShortestSingleRunMs : resolution_of(Metric::wall);
  Timer steady = timer;
  if (steady.readings.size() > 1 && !timer.is_summed)
    steady.readings.erase(steady.readings.begin());
  const auto ms_a_call = [&](const Span& reading) {
    return std::max(least, 1e3 * reading.value / reading.count);
  };
  const Numbers times = mapped(steady.readings, ms_a_call);
  Sample sample;
  sample.calls = static_cast<int>(std::min(steady.calls(), 1e9));
  sample.figures[Metric::wall] = median(times);
  sample.figures[Metric::first_call] = ms_a_call(timer.readings.front());
  sample.means[Metric::wall] = std::max(least, 1e3 * steady.seconds() / steady.calls());
  sample.longest_ms = max_of(times);
  return sample;
}

CaseNotes timer_notes(const Timer& timer) {
  CaseNotes notes;
  notes.is_command = notes.is_timer = true;
  if (timer.leaves_gpu_busy) {
    notes.remark =
        "this timer does not wait for the GPU, so it misses work: call torch.cuda.synchronize() "
        "before each reading of the clock";
  }
  return notes;
}

}  // namespace perfrepro
