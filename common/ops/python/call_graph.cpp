#include "ops/python/call_graph.hpp"

namespace perfrepro {
namespace {

std::string name_in_package(const ProfiledFunction& function) {
  return function.identity.process + '|' + function.identity.package + '|' + function.identity.name;
}

/// The bytecode of two Pythons tells nothing.
bool differs_in_code(const std::string& one, const std::string& other) {
  return one != other && one.substr(0, one.find(':')) == other.substr(0, other.find(':'));
}

}  // namespace

CallGraph::CallGraph(const FunctionProfile* base, const FunctionProfile& candidate) {
  std::map<std::string, int> places;
  // A release may move a function to another module of its package.
  std::map<std::string, int> arrivals;
  for (const auto& [key, function] : candidate) {
    places[key] = static_cast<int>(nodes.size());
    nodes.push_back({&function});
    nodes.back().import_change_ms = function.import_ms;
    if (base != nullptr && base->count(key) == 0)
      arrivals.emplace(name_in_package(function), places[key]);
  }
  add_edges(candidate, places, &Edge::candidate);
  if (base != nullptr) {
    for (const auto& [key, function] : *base) {
      if (places.count(key) > 0) continue;
      const auto moved = arrivals.extract(name_in_package(function));
      places[key] = moved ? moved.mapped() : static_cast<int>(nodes.size());
      if (!moved) nodes.push_back({&function});
    }
    for (const auto& [key, function] : *base) {
      Node& node = nodes[places[key]];
      node.import_change_ms -= function.import_ms;
      node.is_rewritten = differs_in_code(function.digest, node.function->digest);
    }
    add_edges(*base, places, &Edge::base);
  }
  for (std::size_t index = 0; index < edges.size(); ++index) {
    Edge& edge = edges[index];
    if (base == nullptr) edge.base.calls = edge.candidate.calls;
    Node& callee = nodes[edge.callee];
    callee.incoming.push_back(static_cast<int>(index));
    callee.base_calls += edge.base.calls;
    callee.calls += edge.candidate.calls;
    if (edge.caller >= 0) nodes[edge.caller].outgoing.push_back(static_cast<int>(index));
  }
}

void CallGraph::add_edges(const FunctionProfile& profile, const std::map<std::string, int>& places,
                          CallFigures Edge::*side) {
  for (const auto& [key, function] : profile) {
    for (const auto& [caller, figures] : function.callers) {
      const std::pair ends(caller.empty() ? -1 : places.at(caller), places.at(key));
      const auto [place, is_new] = edge_places_.try_emplace(ends, edges.size());
      if (is_new)
        edges.push_back({ends.first, ends.second, {}, {}, function.waits_for_process(caller)});
      edges[place->second].*side = figures;
    }
  }
}

}  // namespace perfrepro
