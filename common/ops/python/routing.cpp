#include "ops/python/routing.hpp"

#include <cmath>
#include <utility>

namespace perfrepro {
namespace {

bool differ_clearly(double one, double other) {
  constexpr double kClearFactor = 1.5;
  return std::max(one, other) > kClearFactor * std::min(one, other);
}

bool is_ours(const ProfiledFunction& function) { return function.identity.package == kOwnPackage; }

bool is_on_one_side(const CallGraph::Node& node) {
  return (node.calls == 0) != (node.base_calls == 0);
}

/// By node: whether it is called outside any import, be that rarely.
std::vector<bool> runs_outside_imports(const CallGraph& graph) {
  std::vector<bool> is_reached(graph.nodes.size());
  std::vector<int> open;
  for (const auto& edge : graph.edges) {
    if (edge.caller < 0) open.push_back(edge.callee);
  }
  while (!open.empty()) {
    const int node = open.back();
    open.pop_back();
    const ProfiledFunction& function = *graph.nodes[node].function;
    if (is_reached[node] || function.is_import() ||
        (!function.is_root && starts_with(function.identity.module, "importlib._bootstrap")))
      continue;
    is_reached[node] = true;
    for (const int edge : graph.nodes[node].outgoing) open.push_back(graph.edges[edge].callee);
  }
  return is_reached;
}

}  // namespace

bool is_part_of_caller(const ProfiledFunction& function) {
  const ExplainedFunction& identity = function.identity;
  if (identity.name == kGarbageCollection || function.is_import()) return false;
  return function.is_builtin || identity.file.empty() ||
         starts_with(identity.module, "importlib") ||
         (ends_with(identity.name, ">") && !ends_with(identity.name, "<module>"));
}

bool is_private(const ProfiledFunction& function) {
  const ExplainedFunction& identity = function.identity;
  return !identity.package.empty() &&
         (starts_with(identity.name, "_") || includes(identity.name, "._"));
}

Routing::Routing(const CallGraph& graph, double sign)
    : graph_(graph),
      sign_(sign),
      blamed_(graph.nodes.size()),
      handed_(graph.edges.size()),
      pending_(graph.nodes.size()) {
  // Each pass moves time up by one call at least. What a cycle keeps to the end stays where it is.
  constexpr int kMostPasses = 200;
  constexpr double kDust = 1e-6;
  for (const auto& edge : graph.edges) passes_.push_back(is_callers_doing(edge));
  const Numbers changes = own_changes();
  double size = 0;
  for (std::size_t edge = 0; edge < changes.size(); ++edge) {
    whole_ms_ += changes[edge];
    size += std::abs(changes[edge]);
    follow(static_cast<int>(edge), changes[edge]);
  }
  for (int pass = 0; pass < kMostPasses; ++pass) {
    for (std::size_t node = 0; node < pending_.size(); ++node) {
      if (std::abs(pending_[node]) > kDust * size)
        spread(static_cast<int>(node), std::exchange(pending_[node], 0));
    }
  }
  for (std::size_t node = 0; node < pending_.size(); ++node) blamed_[node] += pending_[node];
  share_out_imports();
}

/// The profile gives the time of all imports together, and their own timer says whose it is. The
/// two differ by the cost of profiling.
void Routing::share_out_imports() {
  double timed_ms = 0;
  double size_ms = 0;
  const auto timed_change = [this](std::size_t index) {
    const CallGraph::Node& node = graph_.nodes[index];
    return node.function->identity.process.empty() ? sign_ * node.import_change_ms : 0;
  };
  for (std::size_t node = 0; node < blamed_.size(); ++node) {
    timed_ms += timed_change(node);
    size_ms += std::abs(timed_change(node));
  }
  if (size_ms == 0) return;
  const std::vector<bool> runs_outside = runs_outside_imports(graph_);
  double profiled_ms = 0;
  for (std::size_t node = 0; node < blamed_.size(); ++node) {
    const ProfiledFunction& function = *graph_.nodes[node].function;
    const ExplainedFunction& identity = function.identity;
    const bool keeps_its_row =
        identity.name == kGarbageCollection || (identity.package.empty() && !identity.file.empty());
    if (identity.process.empty() && !runs_outside[node] && !keeps_its_row)
      profiled_ms += std::exchange(blamed_[node], 0);
  }
  for (std::size_t node = 0; node < blamed_.size(); ++node) {
    const double ms = timed_change(node);
    blamed_[node] += ms + (profiled_ms - timed_ms) * std::abs(ms) / size_ms;
  }
}

/// Children count only as far as they keep the workload waiting, and then in place of that wait.
Numbers Routing::own_changes() const {
  enum Kind { kWorking, kWaiting, kInChild, kNotCounted };
  std::vector<Kind> kinds;
  Numbers changes;
  std::array<double, 4> sums{};
  for (const auto& edge : graph_.edges) {
    const ProfiledFunction& callee = *graph_.nodes[edge.callee].function;
    const bool is_in_child = !callee.identity.process.empty();
    const bool is_harness = is_ours(callee) || (callee.is_builtin && edge.caller >= 0 &&
                                                is_ours(*graph_.nodes[edge.caller].function) &&
                                                edge.candidate.total_ms == edge.candidate.own_ms);
    // A wait that began before the profile did shows as the outermost function's own time.
    const bool is_idle_child = is_in_child && (edge.waits_for_process || callee.is_root);
    kinds.push_back(is_harness || is_idle_child ? kNotCounted
                    : is_in_child               ? kInChild
                    : edge.waits_for_process    ? kWaiting
                                                : kWorking);
    changes.push_back(sign_ * (edge.candidate.own_ms - edge.base.own_ms));
    sums.at(kinds.back()) += changes.back();
  }
  const double taken_over = std::max(std::min(sums[kWaiting], sums[kInChild]), 0.0);
  const std::array<double, 4> factors = {1, taken_over > 0 ? 1 - taken_over / sums[kWaiting] : 1,
                                         taken_over > 0 ? taken_over / sums[kInChild] : 0, 0};
  for (std::size_t edge = 0; edge < changes.size(); ++edge)
    changes[edge] *= factors.at(kinds[edge]);
  return changes;
}

bool Routing::is_callers_doing(const CallGraph::Edge& edge) const {
  if (edge.caller < 0) return false;
  const CallGraph::Node& above = graph_.nodes[edge.caller];
  const ProfiledFunction& caller = *above.function;
  const ProfiledFunction& callee = *graph_.nodes[edge.callee].function;
  if (is_ours(callee) || callee.is_builtin) return true;
  if (callee.is_root || is_ours(caller) || callee.identity.name == kGarbageCollection ||
      callee.is_import())
    return false;
  if (is_part_of_caller(callee) || caller.is_import()) return true;
  if (caller.is_root) return false;
  const CallGraph::Node& below = graph_.nodes[edge.callee];
  if (below.is_rewritten && !differ_clearly(edge.base.calls, edge.candidate.calls)) return false;

  const std::string& package = callee.identity.package;
  const bool is_within_package = !package.empty() && package == caller.identity.package;
  // A helper that a rewritten function has gained is where the new code is.
  const bool is_new_helper = above.is_rewritten && is_on_one_side(below);
  if (is_within_package && !is_new_helper && (is_private(callee) || package == kStandardLibrary))
    return true;
  if (!differ_clearly(edge.base.calls, edge.candidate.calls)) return is_as_before_elsewhere(edge);
  if (has_only_moved(edge)) return false;
  // From here on it is called more often, or less. That comes from the outermost such function.
  if (differ_clearly(above.base_calls, above.calls) || (!package.empty() && !is_within_package))
    return true;
  return is_as_before_elsewhere(edge) || replaces_another(edge);
}

/// A helper that is slower for one caller only has been given something else to do.
bool Routing::is_as_before_elsewhere(const CallGraph::Edge& edge) const {
  constexpr double kSmallPart = 0.1;
  return any_of(graph_.nodes[edge.callee].incoming, [&](int index) {
    const CallGraph::Edge& other = graph_.edges[index];
    return other.base.total_ms > 0 &&
           !differ_clearly(other.base.total_ms, other.candidate.total_ms) &&
           std::abs(change_of(other)) < kSmallPart * std::abs(change_of(edge));
  });
}

/// A function that was renamed or rewritten explains only what it takes beyond its predecessor.
bool Routing::replaces_another(const CallGraph::Edge& edge) const {
  if (!is_on_one_side(graph_.nodes[edge.callee])) return false;
  double opposite = 0;
  for (const int index : graph_.nodes[edge.caller].outgoing) {
    const CallGraph::Edge& other = graph_.edges[index];
    const CallGraph::Node& sibling = graph_.nodes[other.callee];
    if (is_on_one_side(sibling) && !sibling.function->is_builtin &&
        change_of(other) * change_of(edge) < 0)
      opposite += std::abs(change_of(other));
  }
  return opposite > std::abs(change_of(edge)) / 2;
}

/// The same calls come from another caller now.
bool Routing::has_only_moved(const CallGraph::Edge& edge) const {
  return any_of(graph_.nodes[edge.callee].incoming, [&](int index) {
    const CallGraph::Edge& other = graph_.edges[index];
    return !differ_clearly(other.base.calls, edge.candidate.calls) &&
           !differ_clearly(other.candidate.calls, edge.base.calls);
  });
}

void Routing::follow(int edge, double ms) {
  const CallGraph::Edge& ends = graph_.edges[edge];
  if (!passes_[edge]) {
    blamed_[ends.callee] += ms;
    return;
  }
  handed_[edge] += ms;
  pending_[ends.caller] += ms;
}

/// A profile does not say for which caller a callee ran. Those whose time changed that way share
/// it.
void Routing::spread(int node, double ms) {
  const auto& incoming = graph_.nodes[node].incoming;
  for (const bool by_change : {true, false}) {
    const auto weight = [&](int index) {
      const CallGraph::Edge& edge = graph_.edges[index];
      if (edge.caller == node) return 0.0;
      return by_change ? std::max(ms > 0 ? change_of(edge) : -change_of(edge), 0.0)
                       : edge.base.total_ms + edge.candidate.total_ms;
    };
    const double sum = sum_of(incoming, weight);
    if (sum == 0) continue;
    for (const int edge : incoming) follow(edge, ms * weight(edge) / sum);
    return;
  }
  blamed_[node] += ms;
}

}  // namespace perfrepro
