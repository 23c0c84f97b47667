#include "ops/python/blame.hpp"

#include <set>

#include "ops/profile/ranking.hpp"
#include "ops/python/routing.hpp"

namespace perfrepro {
namespace {

constexpr double kSmallestFunctionShare = 0.03;

std::string full_name(const ExplainedFunction& function) {
  const bool stands_alone = function.package.empty() || function.file.empty();
  return stands_alone ? function.name : function.module + "." + function.name;
}

std::string with_place(const ExplainedFunction& function) {
  return function.name + " (" + function.file + ":" + std::to_string(function.line) + ")";
}

/// The callers whose time changed the most, outermost first.
std::vector<int> callers_of(int node, const CallGraph& graph, const Routing& routing) {
  std::vector<int> chain;
  for (std::set<int> visited = {node};; visited.insert(node)) {
    const CallGraph::Edge* best = nullptr;
    for (const int index : graph.nodes[node].incoming) {
      const CallGraph::Edge& edge = graph.edges[index];
      if (edge.caller >= 0 && visited.count(edge.caller) == 0 &&
          (best == nullptr || routing.change_of(edge) > routing.change_of(*best)))
        best = &edge;
    }
    if (best == nullptr) return chain;
    node = best->caller;
    chain.insert(chain.begin(), node);
  }
}

/// Of a library's functions it keeps the one that was entered, and those that are public.
Strings path_to(int node, const CallGraph& graph, const Routing& routing) {
  Strings path;
  std::string package = kStandardLibrary;
  bool has_users_code = false;
  for (const int place : callers_of(node, graph, routing)) {
    const ProfiledFunction* caller = graph.nodes[place].function;
    const ExplainedFunction& identity = caller->identity;
    const bool is_users = identity.package.empty() && !identity.file.empty();
    if (identity.package == kOwnPackage ||
        (is_part_of_caller(*caller) && !(is_users && ends_with(identity.name, "<lambda>"))))
      continue;
    if (is_users && !std::exchange(has_users_code, true)) path.clear();
    const bool is_entered = std::exchange(package, identity.package) != identity.package;
    if (is_users) {
      path.push_back(with_place(identity));
    } else if (is_entered || (!is_private(*caller) && package != kStandardLibrary)) {
      path.push_back(full_name(identity));
    }
  }
  return path;
}

/// Looks through comprehensions and the like, to what they call.
void gather_inside(int node, double ms, const CallGraph& graph, const Routing& routing,
                   std::map<std::string, double>& found) {
  constexpr double kWorthNaming = 0.1;
  std::vector<int> open = {node};
  for (std::set<int> visited = {node}; !open.empty();) {
    const auto& outgoing = graph.nodes[open.back()].outgoing;
    open.pop_back();
    for (const int edge : outgoing) {
      const int callee = graph.edges[edge].callee;
      const ProfiledFunction& function = *graph.nodes[callee].function;
      if (routing.handed_ms()[edge] < kWorthNaming * ms || !visited.insert(callee).second) continue;
      if (function.is_builtin || !is_part_of_caller(function)) {
        found[function.identity.name] += routing.handed_ms()[edge];
      } else {
        open.push_back(callee);
      }
    }
  }
}

std::string changed_caller_of(int node, const CallGraph& graph, const Routing& routing) {
  if (graph.nodes[node].is_rewritten) return {};
  const auto callers = callers_of(node, graph, routing);
  const auto nearest = std::find_if(callers.rbegin(), callers.rend(),
                                    [&](int caller) { return graph.nodes[caller].is_rewritten; });
  return nearest == callers.rend() ? "" : with_place(graph.nodes[*nearest].function->identity);
}

ExplainedFunction describe_function(int node, const CallGraph& graph, const Routing& routing) {
  ExplainedFunction function = graph.nodes[node].function->identity;
  function.ms = routing.blamed_ms()[node];
  function.calls = graph.nodes[node].calls;
  function.base_calls = graph.nodes[node].base_calls;
  function.is_rewritten = graph.nodes[node].is_rewritten;
  function.path = path_to(node, graph, routing);
  function.changed_caller = changed_caller_of(node, graph, routing);
  std::map<std::string, double> inside;
  gather_inside(node, function.ms, graph, routing, inside);
  for (const auto& [name, ms] : inside) function.inside.push_back(name);
  sort_descending(function.inside, [&](const auto& item) { return inside[item]; });
  return function;
}

}  // namespace

std::vector<ExplainedFunction> blame_functions(const std::vector<FunctionProfile>& base,
                                               const std::vector<FunctionProfile>& candidate,
                                               const BlameRequest& request) {
  std::map<std::string, std::vector<ExplainedFunction>> views;
  std::size_t pairs = 0;
  for (std::size_t before = 0; before < std::max<std::size_t>(base.size(), 1); ++before) {
    for (const auto& after : candidate) {
      ++pairs;
      const CallGraph graph(base.empty() ? nullptr : &base[before], after);
      const Routing routing(graph, request.got_slower ? 1 : -1);
      const double whole = whole_to_explain(routing.whole_ms(), request.measured_ms);
      for (std::size_t node = 0; node < graph.nodes.size() && whole > 0; ++node) {
        const ProfiledFunction& function = *graph.nodes[node].function;
        const double share = routing.blamed_ms()[node] / whole;
        if (share < kSmallestFunctionShare / 3 || function.identity.package == kOwnPackage)
          continue;
        ExplainedFunction& view = views[function.key()].emplace_back(
            describe_function(static_cast<int>(node), graph, routing));
        view.share = share;
        if (base.empty()) view.base_calls.reset();
      }
    }
  }
  std::vector<ExplainedFunction> functions;
  for (auto& [key, seen] : views) {
    if (seen.size() < (base.empty() ? pairs / 2 + 1 : pairs)) continue;
    sort_descending(seen, &ExplainedFunction::share);
    if (seen[pairs / 2].share >= kSmallestFunctionShare) functions.push_back(seen[pairs / 2]);
  }
  sort_descending(functions, &ExplainedFunction::share);
  return functions;
}

std::vector<ChangedDefault> changed_arguments(const ExplainedFunction& guilty,
                                              const FunctionProfile& base,
                                              const FunctionProfile& candidate) {
  std::vector<ChangedDefault> changed;
  for (const auto& [key, function] : candidate) {
    const std::string name = full_name(function.identity);
    if (function.defaults.empty() || (name != full_name(guilty) && !contains(guilty.path, name)))
      continue;
    const auto is_same = [&now = function.identity](const auto& entry) {
      return entry.second.identity.name == now.name && entry.second.identity.package == now.package;
    };
    const auto before = base.count(key) > 0 ? base.find(key) : find_if(base, is_same);
    for (const auto& [argument, value] :
         before == base.end() ? StringMap{} : before->second.defaults) {
      const std::string later = lookup(function.defaults, argument);
      if (!later.empty() && later != value)
        changed.push_back({join({"default", name, argument}, "."), value, later});
    }
  }
  return changed;
}

}  // namespace perfrepro
