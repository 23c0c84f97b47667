#include "ops/python/traced_functions.hpp"

#include <unordered_map>

namespace perfrepro {
namespace {

/// From "torch/nn/modules/linear.py(124): forward". Anything else is built in, or a module's frame.
ProfiledFunction function_named(const std::string& name) {
  const auto end = name.rfind("): ");
  const auto start = name.rfind('(', end);
  if (end == std::string::npos || start == std::string::npos)
    return {{plain_builtin_name(name)}, true};
  std::string file = name.substr(0, start);
  const std::string installed = "-packages/";
  if (includes(file, installed)) file.erase(0, file.rfind(installed) + installed.size());
  if (starts_with(file, "/")) file = fs::path(file).filename();
  const std::string package = includes(file, "/") ? file.substr(0, file.find('/')) : "";
  const std::string module = replace_all(fs::path(file).replace_extension(), "/", ".");
  return {{name.substr(end + 3), package, module, starts_with(file, "<") ? "" : file,
           std::atoi(name.c_str() + start + 1)}};
}

/// "Linear." inside the event "nn.Module: Linear_3". A trace names no other class.
std::string module_around(const std::vector<HostEvent>& events, std::uint32_t index) {
  constexpr std::string_view kPrefix = "nn.Module: ";
  for (; index != kNoEvent; index = events[index].parent) {
    const std::string& name = *events[index].name;
    if (starts_with(name, kPrefix))
      return name.substr(kPrefix.size(), name.rfind('_') - kPrefix.size()) + ".";
  }
  return {};
}

}  // namespace

FunctionProfile functions_in(const Trace& trace, double steps) {
  std::unordered_map<const std::string*, std::size_t> counts;
  const std::string* busiest = nullptr;
  for (const auto& event : trace.python) {
    if (++counts[event.thread] > counts[busiest]) busiest = event.thread;
  }
  FunctionProfile profile;
  std::unordered_map<const std::string*, std::string> keys;
  const auto key_of = [&](std::uint32_t index) -> const std::string& {
    const auto [entry, is_new] =
        keys.try_emplace(index == kNoEvent ? nullptr : trace.python[index].name);
    if (is_new && index != kNoEvent) {
      ProfiledFunction function = function_named(*entry->first);
      if (function.identity.name == "forward")
        function.identity.name.insert(0, module_around(trace.python, index));
      entry->second = add_function(profile, function);
    }
    return entry->second;
  };
  for (std::uint32_t index = 0; index < trace.python.size(); ++index) {
    const HostEvent& event = trace.python[index];
    if (event.thread != busiest) continue;
    double own = event.duration;
    for (auto inner = index + 1; inner < event.end; inner = trace.python[inner].end)
      own -= trace.python[inner].duration;
    const std::string& key = key_of(index);
    CallFigures& figures = profile.at(key).callers[key_of(event.parent)];
    figures.calls += 1 / steps;
    figures.own_ms += std::max(own, 0.0) / 1e3 / steps;
    figures.total_ms += event.duration / 1e3 / steps;
  }
  return profile;
}

}  // namespace perfrepro
