#include "judge/output_rule.hpp"

#include <cmath>

namespace perfrepro {
namespace {

// As far as rounding carries in gradients through ReLU, which is the furthest that it does.
constexpr double kClearInFloat32 = 0.02;
constexpr double kClearWhenCoarse = 0.2;
/// A sum that should be zero is all rounding, so gaps this small are never clear ones.
constexpr double kNegligibleGap = 1e-3;

OutputChange change_in_tensor(const Outputs::Tensor& before, const Outputs::Tensor& after) {
  if (before.shape != after.shape || before.values.size() != after.values.size()) {
    return {1, OutputChange::Kind::shape};
  }
  double gap = 0;
  double size = 0;
  double widest_gap = 0;
  for (std::size_t index = 0; index < before.values.size(); ++index) {
    const double left = before.values[index];
    const double right = after.values[index];
    if (std::isnan(left) != std::isnan(right)) return {1, OutputChange::Kind::not_finite};
    if (std::isnan(left)) continue;
    gap = std::hypot(gap, left - right);
    size = std::hypot(size, std::max(std::abs(left), std::abs(right)));
    widest_gap = std::max(widest_gap, std::abs(left - right));
  }
  const double distance = gap == 0 ? 0 : gap / size;
  const double clear = before.is_coarse || after.is_coarse ? kClearWhenCoarse : kClearInFloat32;
  if (distance <= clear || widest_gap <= kNegligibleGap) return {distance};
  return {distance, OutputChange::Kind::values};
}

OutputChange change_between(const Outputs& before, const Outputs& after) {
  if (before.tensors.size() != after.tensors.size()) {
    return {1, OutputChange::Kind::count};
  }
  OutputChange largest;
  for (std::size_t index = 0; index < before.tensors.size(); ++index) {
    const OutputChange change = change_in_tensor(before.tensors[index], after.tensors[index]);
    largest.distance = std::max(largest.distance, change.distance);
    if (change.kind != OutputChange::Kind::none && largest.kind == OutputChange::Kind::none)
      largest = {largest.distance, change.kind, index, change.distance};
  }
  return largest;
}

/// Unseeded generators and uninitialised memory show as two processes of one stack disagreeing.
bool repeats_its_outputs(const Measurement& measurement) {
  constexpr double kReorderedSums = 1e-3;
  const auto& outputs = measurement.outputs;
  return outputs.size() >= 2 && !outputs[0].tensors.empty() &&
         change_between(outputs[0], outputs[1]).distance <= kReorderedSums;
}

bool drew_alike(const Outputs& before, const Outputs& after) {
  constexpr double kRoundingOfADraw = 1e-4;
  if (!before.draws || !after.draws) return !before.draws && !after.draws;
  const auto alike = [](double left, double right) {
    return std::abs(left - right) < kRoundingOfADraw;
  };
  return !before.draws->empty() && std::equal(before.draws->begin(), before.draws->end(),
                                              after.draws->begin(), after.draws->end(), alike);
}

bool returns_finite_values(const Measurement& measurement, std::size_t output, bool is_finite) {
  const auto& outputs = measurement.outputs;
  return !outputs.empty() && all_of(outputs, [&](const auto& of_process) {
    return output < of_process.tensors.size() && of_process.tensors[output].is_finite == is_finite;
  });
}

}  // namespace

std::optional<OutputChange> change_in_outputs(const Measurement& base,
                                              const Measurement& candidate) {
  if (!repeats_its_outputs(base) || !repeats_its_outputs(candidate) ||
      !drew_alike(base.outputs[0], candidate.outputs[0])) {
    return std::nullopt;
  }
  return change_between(base.outputs[0], candidate.outputs[0]);
}

std::optional<std::size_t> output_gone_bad(const Measurement& sound, const Measurement& suspect) {
  // Uninitialised memory may hold anything, so one process a side is not enough.
  if (sound.outputs.size() < 2 || suspect.outputs.size() < 2) return std::nullopt;
  for (std::size_t output = 0; output < sound.outputs[0].tensors.size(); ++output) {
    if (returns_finite_values(sound, output, true) && returns_finite_values(suspect, output, false))
      return output;
  }
  return std::nullopt;
}

}  // namespace perfrepro
