#include "ops/trace/trace.hpp"

#include <unordered_map>
#include <utility>

#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

constexpr std::string_view kEnginePrefix = "autograd::engine::evaluate_function: ";

void nest_events(std::vector<HostEvent>& host) {
  // Times are printed to the nanosecond, so one that ends as the next begins may seem to overlap.
  constexpr double kRounding = 0.004;
  std::unordered_map<const std::string*, std::size_t> thread_order;
  for (const auto& event : host) thread_order.emplace(event.thread, thread_order.size());
  InterruptCheck interrupts;
  std::stable_sort(host.begin(), host.end(), [&](const HostEvent& left, const HostEvent& right) {
    interrupts.step();
    if (left.thread != right.thread) return thread_order[left.thread] < thread_order[right.thread];
    return left.start != right.start ? left.start < right.start : left.duration > right.duration;
  });
  std::uint32_t open = kNoEvent;
  for (std::uint32_t index = 0; index <= host.size(); ++index) {
    for (; open != kNoEvent; open = host[open].parent) {
      const HostEvent& outer = host[open];
      if (index < host.size() && outer.thread == host[index].thread &&
          host[index].start - outer.start + kRounding < outer.duration) {
        break;
      }
      host[open].end = index;
    }
    if (index < host.size()) host[index].parent = std::exchange(open, index);
  }
}

void link_launches(Trace& trace) {
  std::unordered_map<std::int64_t, std::uint32_t> calls;
  for (std::uint32_t index = 0; index < trace.host.size(); ++index) {
    const HostEvent& event = trace.host[index];
    if (event.kind == HostEvent::Kind::cuda_call && event.link >= 0)
      calls.emplace(event.link, index);
  }
  sort_by(trace.device, [](const auto& item) { return item.start; });
  for (auto& work : trace.device) {
    const auto call = calls.find(work.correlation);
    if (call == calls.end()) continue;
    work.launcher = call->second;
    trace.host[work.launcher].device_time += work.duration;
  }
  for (auto event = trace.host.rbegin(); event != trace.host.rend(); ++event) {
    if (event->parent != kNoEvent) trace.host[event->parent].device_time += event->device_time;
  }
}

void link_backward_functions(std::vector<HostEvent>& host) {
  // An op carries the number that the next backward function will get, whether or not it makes
  // one. So the last op with a number is the one that did.
  std::unordered_map<std::int64_t, std::uint32_t> makers;
  std::vector<std::uint32_t> functions;
  for (std::uint32_t index = 0; index < host.size(); ++index) {
    const HostEvent& event = host[index];
    if (event.kind != HostEvent::Kind::op) continue;
    if (is_backward(event)) {
      functions.push_back(index);
      index = event.end - 1;
    } else if (event.link >= 0) {
      makers[event.link] = index;
    }
  }
  for (const std::uint32_t index : functions) {
    const auto maker = makers.find(host[backward_function(host, index)].link);
    // The forward pass of a C++ custom function has no event.
    if (maker == makers.end() || includes(*host[index].name, "CppNode")) continue;
    host[index].forward = maker->second;
    for (auto at = maker->second; at != kNoEvent && !host[at].has_backward; at = host[at].parent)
      host[at].has_backward = true;
  }
}

}  // namespace

void link_events(Trace& trace) {
  nest_events(trace.host);
  nest_events(trace.python);
  link_launches(trace);
  throw_if_interrupted();
  link_backward_functions(trace.host);
}

std::vector<const HostEvent*> traced_calls(const Trace& trace) {
  std::vector<const HostEvent*> calls;
  for (const auto& event : trace.host) {
    if (event.kind == HostEvent::Kind::annotation && starts_with(*event.name, kCallMarker))
      calls.push_back(&event);
  }
  sort_by(calls, [](auto* item) { return item->start; });
  return calls;
}

const HostEvent* call_at(const std::vector<const HostEvent*>& calls, double time) {
  const auto later = std::partition_point(calls.begin(), calls.end(),
                                          [&](auto* call) { return call->start <= time; });
  const HostEvent* call = later == calls.begin() ? nullptr : *std::prev(later);
  return call != nullptr && time <= call->start + call->duration ? call : nullptr;
}

std::string aten_name(const HostEvent& event) {
  constexpr std::string_view kPrefix = "aten::";
  const bool is_aten = event.kind == HostEvent::Kind::op && starts_with(*event.name, kPrefix);
  return is_aten ? event.name->substr(kPrefix.size()) : "";
}

bool is_backward(const HostEvent& event) {
  const std::string_view name = *event.name;
  return event.kind == HostEvent::Kind::op &&
         (starts_with(name, kEnginePrefix) || starts_with(name, "torch::autograd::") ||
          ends_with(name.substr(0, name.find_last_not_of("0123456789") + 1), "Backward") ||
          name == "CopyBackwards" || name == "CopySlices");
}

std::uint32_t backward_function(const std::vector<HostEvent>& host, std::uint32_t index) {
  for (auto inner = index + 1; inner < host[index].end; inner = host[inner].end) {
    if (*host[inner].name == backward_name(host[index])) return inner;
  }
  return index;
}

bool is_compiled(const HostEvent& event) {
  const std::string_view name = *event.name;
  return starts_with(name, "triton_") || starts_with(name, "cpp_fused") ||
         starts_with(name, "inductor::") || starts_with(name, "Torch-Compiled Region") ||
         includes(name, "CompiledFunction") || includes(name, "CompiledFxGraph");
}

std::string backward_name(const HostEvent& event) {
  return event.name->substr(starts_with(*event.name, kEnginePrefix) ? kEnginePrefix.size() : 0);
}

}  // namespace perfrepro
