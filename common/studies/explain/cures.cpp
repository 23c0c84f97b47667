#include "studies/explain/cures.hpp"

#include <fmt/format.h>

#include "judge/output_rule.hpp"
#include "model/settings_table.hpp"

namespace perfrepro {
namespace {

using Scope = SettingInfo::Scope;

struct CureInfo {
  enum class Needs { nothing, float32, images, determinism, function };

  const char* key;
  /// Each of these is tried.
  const char* values;
  Scope device;
  /// One of these is in the name of an op that it bears on, or for `function` in a module's.
  const char* words;
  Needs needs = Needs::nothing;
  const char* risk = "";
};

const std::vector<CureInfo>& cure_table() {
  using Needs = CureInfo::Needs;
  static const std::vector<CureInfo> table = {
      {"cudnn.benchmark", "on", Scope::gpu, "conv"},
      {"cudnn.deterministic", "off", Scope::gpu, "conv"},
      {"cudnn.tf32", "on", Scope::gpu, "conv cudnn_rnn", Needs::float32},
      {"matmul.tf32", "on", Scope::gpu, "::mm addmm bmm", Needs::float32},
      // On a GPU it does no more than TF32.
      {"matmul.precision", "medium", Scope::cpu, "::mm addmm bmm", Needs::float32},
      {"channels_last", "on off", Scope::any_device, "conv batch_norm pool upsample",
       Needs::images},
      {"cudnn.enabled", "on off", Scope::gpu, "conv batch_norm lstm gru rnn"},
      {"onednn.enabled", "on off", Scope::cpu, "conv mkldnn lstm gelu ::mm addmm bmm"},
      {"sdpa", "auto flash efficient cudnn math", Scope::gpu, "scaled_dot_product"},
      {"sdpa", "auto flash math", Scope::cpu, "scaled_dot_product"},
      {"mha.fastpath", "off", Scope::any_device,
       "transformer_encoder_layer native_multi_head_attention"},
      {"deterministic", "off", Scope::any_device, "aten::", Needs::determinism,
       "runs may no longer repeat exactly"},
      {"deterministic.fill", "off", Scope::any_device, "aten::", Needs::determinism,
       "runs repeat only if nothing reads memory that it has not written"},
      {"default.torch.load.weights_only", "False", Scope::any_device, "_weights_only_unpickler",
       Needs::function,
       "a checkpoint can then run any code as it loads, so do this only for files that you trust"}};
  return table;
}

/// An op whose arguments are not known may have any.
bool has_tensor_for(const CureInfo& cure, const ProfiledOp& op) {
  const bool needs_images = cure.needs == CureInfo::Needs::images;
  if (!op.call || (cure.needs != CureInfo::Needs::float32 && !needs_images)) return true;
  return any_of(tensors_in(op.call->arguments), [&](const TensorForm& tensor) {
    return needs_images ? tensor.shape.size() >= 4 : tensor.dtype == "float32";
  });
}

bool bears_on(const CureInfo& cure, const Profile& profile,
              const std::vector<ExplainedFunction>& functions) {
  constexpr double kSmallestShare = 0.1;
  const Strings words = split(cure.words, ' ');
  double share = 0;
  if (cure.needs == CureInfo::Needs::function) {
    for (const auto& function : functions)
      share += includes(function.module, cure.words) ? function.share : 0;
  } else {
    for (const auto& op : profile.ops) {
      const bool is_named = any_of(words, [&](const auto& word) { return op.involves(word); });
      if (is_named && op.ms > 0 && has_tensor_for(cure, op)) share += op.ms / profile.total_ms();
    }
  }
  return share >= kSmallestShare;
}

}  // namespace

std::vector<Setting> settings_worth_trying(const Profile& profile, const StringMap& in_force,
                                           const std::vector<ExplainedFunction>& functions) {
  std::vector<Setting> settings;
  for (const CureInfo& cure : cure_table()) {
    const std::string key = cure.key;
    const bool is_idle =
        (starts_with(key, "cudnn.") && key != "cudnn.enabled" &&
         lookup(in_force, "cudnn.enabled") == "off") ||
        (cure.needs == CureInfo::Needs::determinism && lookup(in_force, "deterministic") != "on");
    if (is_idle || cure.device == (profile.on_gpu ? Scope::cpu : Scope::gpu) ||
        !bears_on(cure, profile, functions))
      continue;
    for (const auto& value : split(cure.values, ' ')) {
      if (lookup(in_force, key) != value) settings.emplace_back(key, value);
    }
  }
  return settings;
}

std::string risk_of(const Setting& setting) {
  for (const CureInfo& cure : cure_table()) {
    if (cure.key == setting.first && cure.values == setting.second) return cure.risk;
  }
  return {};
}

std::string effect_on_result(const std::vector<ComparedCase>& cases) {
  constexpr double kClearlyWorse = 4;
  std::optional<double> distance;
  for (const auto& compared : cases) {
    const auto& before = compared.base.check;
    const auto& after = compared.candidate.check;
    if (before && after && !before->reference.empty() && !after->reference.empty()) {
      const char* judgement = after->error > kClearlyWorse * before->error ? "it loses precision"
                              : before->error > kClearlyWorse * after->error
                                  ? "it gains precision"
                                  : "precision stays much the same";
      return fmt::format("{}: the relative error against {} goes from {:.1e} to {:.1e}", judgement,
                         after->reference, before->error, after->error);
    }
    if (const auto change = change_in_outputs(compared.base, compared.candidate))
      distance = std::max(distance.value_or(0), change->distance);
  }
  if (!distance)
    return "its effect on the result is not known, since no repeatable values are returned";
  if (*distance == 0) return "the values that were compared stay the same";
  return fmt::format("the result changes by a relative {:.1e}", *distance);
}

}  // namespace perfrepro
