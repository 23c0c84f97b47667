#pragma once

#include "ops/python/call_graph.hpp"

namespace perfrepro {

/// Hands each function's change in own time up to the function that explains it.
class Routing {
 public:
  /// With `sign` at -1, time that was saved counts as positive.
  Routing(const CallGraph& graph, double sign);

  /// The sum of all changes in the workload's own process.
  [[nodiscard]] double whole_ms() const { return whole_ms_; }
  /// By node.
  [[nodiscard]] const Numbers& blamed_ms() const { return blamed_; }
  /// What was handed up along each edge.
  [[nodiscard]] const Numbers& handed_ms() const { return handed_; }
  /// The edge's change in time, with all that it called.
  [[nodiscard]] double change_of(const CallGraph::Edge& edge) const {
    return sign_ * (edge.candidate.total_ms - edge.base.total_ms);
  }

 private:
  [[nodiscard]] Numbers own_changes() const;
  [[nodiscard]] bool is_callers_doing(const CallGraph::Edge& edge) const;
  [[nodiscard]] bool is_as_before_elsewhere(const CallGraph::Edge& edge) const;
  [[nodiscard]] bool replaces_another(const CallGraph::Edge& edge) const;
  [[nodiscard]] bool has_only_moved(const CallGraph::Edge& edge) const;
  void follow(int edge, double ms);
  void spread(int node, double ms);
  void share_out_imports();

  const CallGraph& graph_;
  double sign_;
  double whole_ms_ = 0;
  std::vector<bool> passes_;
  Numbers blamed_;
  Numbers handed_;
  Numbers pending_;
};

/// A built-in function, a comprehension or the import machinery: its time is its caller's.
bool is_part_of_caller(const ProfiledFunction& function);

/// One that its package keeps to itself, by its name.
bool is_private(const ProfiledFunction& function);

}  // namespace perfrepro
