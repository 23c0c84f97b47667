#pragma once

#include "model/result.hpp"

namespace perfrepro {

/// A graph break, a recompile with the guard that failed, or a fall back to eager.
struct CompileEvent {
  std::string function;
  std::string file;
  int line = 0;
  std::string reason;
  int count = 1;
  /// With two stacks: the base has fewer of its kind in this function.
  bool is_new = false;

  /// "model.py:12".
  [[nodiscard]] std::string place() const;
};
using CompileEvents = std::vector<CompileEvent>;

/// What torch.compile did on one stack.
struct CompileRecord {
  int graphs = 0;
  CompileEvents graph_breaks;
  CompileEvents recompiles;
  CompileEvents fallbacks;
  Strings skipped_cuda_graphs;
  /// Functions that it still compiled after the warm-up, while the case was profiled.
  int frames_after_warm_up = 0;
  /// In one call of the case.
  std::optional<double> guard_ms;
  std::optional<double> eager_ms;
  Phases phases;
  /// Holds what Inductor generated.
  std::string code_file;

  /// These two are in no result. The keys of `config` are a stack's.
  std::string code;
  StringMap config;

  /// Makes one event of those at one place.
  void merge_repeats();
};

struct Compilation {
  /// Of the only stack, or the candidate.
  CompileRecord own;
  std::optional<CompileRecord> base;
  /// The candidate over the base, with the compiler switched off on both.
  std::optional<Interval> eager_ratio;

  /// What the guards take beyond the base's, if there is one.
  [[nodiscard]] double added_guard_ms() const {
    return own.guard_ms.value_or(0) - (base ? base->guard_ms.value_or(0) : 0);
  }
};

/// Sets `is_new` on the candidate's events. Lines and wording move between versions, so it goes by
/// the count in each function.
void mark_new_events(Compilation& compilation);

}  // namespace perfrepro
