#include "studies/explain/cures.hpp"

#include <fmt/format.h>

#include "judge/output_rule.hpp"

namespace perfrepro {
namespace {

template <class Predicate>
bool matters(const Profile& profile, const Predicate& applies) {
  constexpr double kSmallestShare = 0.1;
  double ms = 0;
  for (const auto& op : profile.ops) ms += applies(op) ? op.ms : 0;
  return ms > 0 && ms >= kSmallestShare * profile.total_ms();
}

bool involves_any(const ProfiledOp& op, std::string_view words) {
  const Strings list = split(words, ' ');
  return std::any_of(list.begin(), list.end(), [&](const auto& word) { return op.involves(word); });
}

/// An op whose arguments are not known may have any.
template <class Predicate>
bool has_tensor(const ProfiledOp& op, const Predicate& fits) {
  bool found = !op.call;
  if (op.call)
    for_each_tensor(op.call->arguments,
                    [&](const TensorForm& tensor) { found = found || fits(tensor); });
  return found;
}

}  // namespace

std::vector<Setting> settings_worth_trying(const Profile& profile, const StringMap& in_force) {
  const auto in_ops = [&](std::string_view words) {
    return matters(profile, [&](const auto& op) { return involves_any(op, words); });
  };
  const auto in_float32 = [&](std::string_view words) {
    return matters(profile, [&](const auto& op) {
      return involves_any(op, words) &&
             has_tensor(op, [](const auto& tensor) { return tensor.dtype == "float32"; });
    });
  };
  const bool on_images = matters(profile, [](const auto& op) {
    return involves_any(op, "conv batch_norm pool upsample") &&
           has_tensor(op, [](const auto& tensor) { return tensor.shape.size() >= 4; });
  });
  std::vector<Setting> settings;
  const auto consider = [&](bool applies, const std::string& key, const std::string& value) {
    if (applies && lookup(in_force, key) != value) settings.emplace_back(key, value);
  };
  const bool gpu = profile.on_gpu;
  const bool with_cudnn = gpu && lookup(in_force, "cudnn.enabled") != "off";
  consider(with_cudnn && in_ops("conv"), "cudnn.benchmark", "on");
  consider(with_cudnn && in_ops("conv"), "cudnn.deterministic", "off");
  consider(with_cudnn && in_float32("conv cudnn_rnn"), "cudnn.tf32", "on");
  consider(gpu && in_float32("::mm addmm bmm"), "matmul.tf32", "on");
  for (const char* value : {"on", "off"}) {
    consider(on_images, "channels_last", value);
    consider(gpu && in_ops("conv batch_norm lstm gru rnn"), "cudnn.enabled", value);
    consider(!gpu && in_ops("conv mkldnn lstm gelu ::mm addmm bmm"), "onednn.enabled", value);
  }
  for (const std::string back_end : {"auto", "flash", "efficient", "cudnn", "math"}) {
    consider(
        (gpu || (back_end != "efficient" && back_end != "cudnn")) && in_ops("scaled_dot_product"),
        "sdpa", back_end);
  }
  return settings;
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
