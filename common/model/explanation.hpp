#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"
#include "support/json.hpp"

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
};

struct Snippet {
  std::string code;
  /// With two stacks: whether it shows the slowdown by itself, and the figures.
  bool confirmed = false;
  std::string outcome = {};
};

struct Explanation {
  Provenance provenance;
  /// The measurements that it rests on: a run for one stack, a comparison for two.
  std::optional<RunResult> run;
  std::optional<Comparison> comparison;
  /// Empty if there was nothing to explain.
  std::string case_name;
  /// Largest share first. With two stacks, only ops that changed in every profile.
  std::vector<ExplainedOp> ops;
  /// Of the case as a whole.
  Strings diagnoses;
  /// Those that help, the best first.
  std::vector<TriedCure> cures;
  std::vector<TriedCure> no_help;
  std::optional<Snippet> snippet;
  Strings notes;
  std::string summary;

  [[nodiscard]] const MeasuredStack& subject() const {
    return comparison ? comparison->candidate : run.value().measured;
  }
};

Json to_json(const Explanation& explanation);
Explanation read_explanation(const JsonNode& file);

}  // namespace perfrepro
