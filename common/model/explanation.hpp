#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/compilation.hpp"
#include "model/result.hpp"

namespace perfrepro {

/// A kernel of an op, or on a CPU an op inside it. Figures are for one call of the case.
struct OpPart {
  std::string name;
  double count = 0;
  double ms = 0;
  /// With two stacks: the base's figures, and "came", "went", "slower", "faster" or "same".
  double base_count = 0;
  double base_ms = 0;
  std::string change = {};
};

struct ExplainedOp {
  /// "aten::conv2d", "aten::conv2d backward", "CrossMapLRN2d backward".
  std::string name;
  std::string shapes;
  /// Of the case's time, or with two stacks of the difference between them.
  double share = 0;
  double count = 0;
  double ms = 0;
  /// On a GPU.
  std::optional<double> device_ms = {};
  std::optional<double> launches = {};
  /// With two stacks. The name is set if the base has another.
  std::optional<double> base_ms = {};
  std::string base_name = {};
  Strings diagnoses = {};
  std::vector<OpPart> parts = {};

  /// "aten::conv2d on 8x3x224x224, 64x3x7x7".
  [[nodiscard]] std::string title() const { return shapes.empty() ? name : name + " on " + shapes; }
};

/// A Python function, and the time that is put down to it in one call of the case.
struct ExplainedFunction {
  /// "Unpickler.load", "import pandas", "garbage collection".
  std::string name;
  /// Empty for the user's own code, and "python" for the standard library.
  std::string package = {};
  std::string module = {};
  std::string file = {};
  int line = 0;
  /// Empty for the workload's own process; otherwise "a DataLoader worker" or "a child process".
  std::string process = {};
  /// Both are of the case's time, or with two stacks of the difference between them.
  double share = 0;
  double ms = 0;
  double calls = 0;
  std::optional<double> base_calls = {};
  /// The functions that lead to it, from the user's code on.
  Strings path = {};
  /// What it calls that took that time, the most first.
  Strings inside = {};
  /// If its own code is the same on both sides: the nearest caller whose code is not, with its
  /// place.
  std::string changed_caller = {};
  /// These two are not stored: the name that its package is installed under, if it took much time,
  /// and whether its code differs between the sides.
  std::string distribution = {};
  bool is_rewritten = false;
};

/// A setting of torch or of its compiler, or the default of an argument, under a stack's key.
struct ChangedDefault {
  std::string key;
  std::string base;
  std::string candidate;
};

/// A file of PyTorch's profiler. Times are for one of its steps, if it marks any.
struct RecordedTrace {
  std::string file;
  std::string hardware;
  int steps = 0;
  /// Whether `ms` is the time of its kernels, or else that of its ops on the host.
  bool on_gpu = false;
  double ms = 0;
  /// From its first event to its last.
  double span_ms = 0;
};

/// A setting or a known cure, measured against going without it.
struct TriedCure {
  /// "onednn.enabled=off", or the case that has the cure in place.
  std::string name;
  std::string python;
  /// `faster` if it helps.
  Verdict verdict = Verdict::inconclusive;
  std::optional<Interval> ratio = {};
  /// On the numerical result, if it helps; otherwise why it could not be measured, if so.
  std::string effect = {};
  /// It was measured on the snippet, and not on the workload.
  bool is_for_snippet = false;
};

struct Snippet {
  std::string code;
  /// Whether it shows the slowdown by itself, or with one stack the op's time, and the figures.
  bool confirmed = false;
  std::string outcome = {};
};

struct Explanation {
  Provenance provenance;
  /// What it rests on: a run for one stack, a comparison for two, or one or two traces.
  std::optional<RunResult> run;
  std::optional<Comparison> comparison;
  std::vector<RecordedTrace> traces;
  /// Empty if there was nothing to explain.
  std::string case_name;
  /// Largest share first. With two stacks, only ops that changed in every profile.
  std::vector<ExplainedOp> ops;
  /// Of traces, over all ops.
  std::vector<OpPart> kernels;
  std::vector<ExplainedFunction> functions;
  std::optional<Compilation> compile;
  /// Which of those explains the most, and comes first.
  enum class Lead { ops, functions, compile };
  Lead lead = Lead::ops;
  std::vector<ChangedDefault> changed_defaults;
  /// Of the case as a whole.
  Strings diagnoses;
  /// Those that help, the best first.
  std::vector<TriedCure> cures;
  std::vector<TriedCure> no_help;
  std::optional<Snippet> snippet;
  Strings notes;
  std::string summary;

  /// To `cures` or to `no_help`, by its verdict.
  void add(const TriedCure& tried) {
    (tried.verdict == Verdict::faster ? cures : no_help).push_back(tried);
    sort_by(cures,
            [](const auto& item) { return std::pair(item.is_for_snippet, item.ratio->estimate); });
  }
  [[nodiscard]] bool has_two_sides() const { return comparison || traces.size() > 1; }
  /// Not for traces.
  [[nodiscard]] const MeasuredStack& subject() const {
    return comparison ? comparison->candidate : run.value().measured;
  }
};

}  // namespace perfrepro
