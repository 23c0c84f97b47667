#pragma once

#include "ops/python/function_profile.hpp"

namespace perfrepro {

/// The functions of a base and a candidate in one graph. Where there is one stack, the base is
/// taken to make the same calls in no time.
class CallGraph {
 public:
  struct Edge {
    int caller = -1;
    int callee = -1;
    CallFigures base = {};
    CallFigures candidate = {};
    bool waits_for_process = false;
  };
  struct Node {
    const ProfiledFunction* function = nullptr;
    /// Indices of the edges that lead to it, and of those that leave it.
    std::vector<int> incoming = {};
    std::vector<int> outgoing = {};
    double base_calls = 0;
    double calls = 0;
    /// The candidate's `import_ms` less the base's.
    double import_change_ms = 0;
    /// Both sides have it, with different code.
    bool is_rewritten = false;
  };

  /// The profiles must outlive it.
  CallGraph(const FunctionProfile* base, const FunctionProfile& candidate);

  std::vector<Node> nodes;
  std::vector<Edge> edges;

 private:
  void add_edges(const FunctionProfile& profile, const std::map<std::string, int>& places,
                 CallFigures Edge::*side);

  std::map<std::pair<int, int>, std::size_t> edge_places_;
};

}  // namespace perfrepro
