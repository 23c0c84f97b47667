#include "model/compilation.hpp"

#include <array>
#include <utility>

namespace perfrepro {
namespace {

constexpr std::array kEventKinds = {&CompileRecord::graph_breaks, &CompileRecord::recompiles,
                                    &CompileRecord::fallbacks};

int count_in_function(const CompileEvents& events, const CompileEvent& like) {
  int count = 0;
  for (const auto& event : events)
    count += event.file == like.file && event.function == like.function ? event.count : 0;
  return count;
}

}  // namespace

std::string CompileEvent::place() const {
  return file.empty() ? function : file + ":" + std::to_string(line);
}

void CompileRecord::merge_repeats() {
  for (const auto kind : kEventKinds) {
    CompileEvents& events = this->*kind;
    for (const auto& event : std::exchange(events, {})) {
      const auto same = find_if(events, [&](const auto& other) {
        return other.place() == event.place() && other.function == event.function;
      });
      if (same == events.end()) {
        events.push_back(event);
      } else {
        same->count += event.count;
      }
    }
  }
  for (const auto& reason : std::exchange(skipped_cuda_graphs, {}))
    add_once(skipped_cuda_graphs, reason);
}

void mark_new_events(Compilation& compilation) {
  for (const auto member : kEventKinds) {
    const CompileEvents& before = compilation.base.value().*member;
    CompileEvents& after = compilation.own.*member;
    for (auto& event : after) {
      const bool was_there = any_of(before, [&](const auto& other) {
        return other.place() == event.place() && other.count >= event.count;
      });
      event.is_new =
          !was_there && count_in_function(after, event) > count_in_function(before, event);
    }
    std::stable_partition(after.begin(), after.end(),
                          [](const auto& event) { return event.is_new; });
  }
}

}  // namespace perfrepro
