#include "studies/sweep/findings.hpp"

#include <fmt/format.h>

#include "judge/sweep_rule.hpp"
#include "ops/trace/dtypes.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string layout_trait(const TensorForm& tensor) {
  if (tensor.strides.empty()) return {};
  if (contains(tensor.strides, 0)) return "a broadcast input";
  if (static_cast<double>(storage_size(tensor)) != elements_in(tensor.shape))
    return "a sliced input";
  return tensor.shape.size() >= 4 && tensor.strides[1] == 1 ? "a channels-last input"
                                                            : "a transposed input";
}

std::string values_trait(const TensorForm& tensor) {
  constexpr double kRepeats = 100;
  const Filling& filling = tensor.filling;
  if (!filling.is_given) return {};
  if (filling.kind == Filling::Kind::offsets) return "sorted values";
  const bool repeats = filling.kind == Filling::Kind::integers &&
                       (filling.high - filling.low) * kRepeats < elements_in(tensor.shape);
  return repeats ? "few distinct values" : "";
}

/// What may set this call apart from the op's others, each worded to follow "with": its dtypes,
/// layouts, size and values.
Strings traits_of(const ReplayOp& op) {
  constexpr double kMostTiny = 4096;
  constexpr double kFewestLarge = 500000;
  Strings traits;
  std::string first_dtype;
  double largest = 0;
  std::size_t place = 0;
  for_each_tensor(op.arguments, [&](const TensorForm& tensor) {
    if (++place == 1) first_dtype = tensor.dtype;
    add_once(traits, tensor.dtype + (tensor.dtype == first_dtype ? "" : " as a later argument"));
    // Integers have few distinct values anyway, which must not be blamed for what their type does.
    if (place == 1 && !find_dtype(tensor.dtype)->is_floating && tensor.dtype != "bool")
      traits.emplace_back("an integer dtype");
    add_once(traits, layout_trait(tensor));
    add_once(traits, values_trait(tensor));
    if (op.is_backward && tensor.requires_grad && place <= 2)
      traits.emplace_back(place == 1 ? "the first input's gradient"
                                     : "the second input's gradient");
    largest = std::max(largest, elements_in(tensor.shape));
  });
  if (largest > 0) {
    traits.emplace_back(largest <= kMostTiny      ? "tiny inputs"
                        : largest >= kFewestLarge ? "large inputs"
                                                  : "cache-sized inputs");
  }
  traits.erase(std::remove(traits.begin(), traits.end(), ""), traits.end());
  return traits;
}

class FindingGrouper {
 public:
  FindingGrouper(const CorpusCases& cases, const std::vector<SweptCase>& swept, bool on_gpu)
      : cases_(cases), swept_(swept), overhead_ms_(on_gpu ? 0.01 : 0.005) {}

  std::vector<SweepFinding> run() {
    std::map<std::pair<std::string, bool>, Indices> by_op;
    Indices overhead;
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      if (swept_[index].verdict >= SweepVerdict::lost) continue;
      const ReplayOp& op = cases_[index]->op;
      (is_overhead(swept_[index]) ? overhead : by_op[{op.op, op.is_backward}]).push_back(index);
    }
    for (const auto& [op, indices] : by_op) add_findings_of_op(indices);
    if (!overhead.empty()) {
      add(overhead, "a fixed cost of under " + format_milliseconds(overhead_ms_) + " a call");
      findings_.back().is_overhead = true;
    }
    return std::move(findings_);
  }

 private:
  using Indices = std::vector<std::size_t>;

  [[nodiscard]] bool is_overhead(const SweptCase& swept) const {
    return swept.verdict == SweepVerdict::slower &&
           swept.candidate_ms - swept.base_ms < overhead_ms_;
  }

  void add_findings_of_op(const Indices& indices) {
    std::vector<Strings> traits;
    std::map<SweepVerdict, Indices> changed;
    for (const std::size_t index : indices) {
      if (swept_[index].makes_finding()) changed[swept_[index].verdict].push_back(traits.size());
      traits.push_back(traits_of(cases_[index]->op));
    }
    for (const auto& [verdict, places] : changed) {
      for (const CaseGroup& group : group_by_traits(traits, places)) {
        Indices members;
        for (const std::size_t place : group.members) members.push_back(indices[place]);
        const std::string share =
            fmt::format("{} of {}", members.size(), counted(group.out_of, "case"));
        add(members, group.traits.empty() ? share : share + " with " + join(group.traits, " and "));
      }
    }
  }

  /// The cost of a call from Python hides part of a small one's slowdown, so it counts here too.
  [[nodiscard]] double ratio_from_python(std::size_t index) const {
    const SweptCase& swept = swept_[index];
    const double base_ms = swept.base_ms;
    return swept.ratio ? (swept.ratio->estimate * base_ms + overhead_ms_) / (base_ms + overhead_ms_)
                       : 0;
  }

  void add(Indices members, const std::string& condition) {
    sort_descending(members, [&](std::size_t item) { return ratio_from_python(item); });
    SweepFinding finding{{}, swept_[members.front()], {}, condition};
    for (const std::size_t index : members) {
      finding.cases.push_back(swept_[index].name);
      for (const auto& model : cases_[index]->op.models) add_once(finding.models, model);
    }
    findings_.push_back(std::move(finding));
  }

  const CorpusCases& cases_;
  const std::vector<SweptCase>& swept_;
  double overhead_ms_;
  std::vector<SweepFinding> findings_;
};

}  // namespace

std::vector<SweepFinding> group_findings(const CorpusCases& cases,
                                         const std::vector<SweptCase>& swept, bool on_gpu) {
  return FindingGrouper(cases, swept, on_gpu).run();
}

}  // namespace perfrepro
