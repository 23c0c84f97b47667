#pragma once

#include <array>

/// The one table of settings. It includes nothing of ours, since code that is built for each stack
/// reads it too. The driver hands it to Python.
namespace perfrepro {

struct SettingInfo {
  enum class Scope { any_device, gpu, cpu };

  const char* key = "";
  /// The valid values, with spaces between them.
  const char* values = "";
  Scope scope = Scope::any_device;
  /// For a switch, its place under torch.backends; otherwise empty.
  const char* attribute = "";
  /// The release that brought it, and what held before that release.
  const char* since = "";
  const char* earlier_value = "";
  /// For a setting that only Python has: the statement that makes it, with {} for the value.
  const char* statement = "";
};

constexpr std::array<SettingInfo, 13> kSettings = {{
    {"cudnn.enabled", "on off", SettingInfo::Scope::gpu, "cudnn.enabled", "1.2", "on"},
    {"cudnn.benchmark", "on off", SettingInfo::Scope::gpu, "cudnn.benchmark", "1.2", "off"},
    {"cudnn.deterministic", "on off", SettingInfo::Scope::gpu, "cudnn.deterministic", "1.2", "off"},
    {"cudnn.tf32", "on off", SettingInfo::Scope::gpu, "cudnn.allow_tf32", "1.7", "off"},
    {"matmul.tf32", "on off", SettingInfo::Scope::gpu, "cuda.matmul.allow_tf32", "1.7", "off"},
    {"onednn.enabled", "on off", SettingInfo::Scope::cpu, "mkldnn.enabled", "1.3", "on"},
    {"sdpa", "auto flash efficient math cudnn", SettingInfo::Scope::any_device, "", "2.0", "auto"},
    {"channels_last", "on off", SettingInfo::Scope::any_device, "", "1.5", "off"},
    {"dtype", "float32 float64 float16 bfloat16", SettingInfo::Scope::any_device, "", "1.2",
     "float32"},
    {"mha.fastpath", "on off", SettingInfo::Scope::any_device, "", "2.3", "on",
     "torch.backends.mha.set_fastpath_enabled({})"},
    {"deterministic", "on off", SettingInfo::Scope::any_device, "", "1.8", "off",
     "torch.use_deterministic_algorithms({})"},
    {"deterministic.fill", "on off", SettingInfo::Scope::any_device, "", "2.2", "on",
     "torch.utils.deterministic.fill_uninitialized_memory = {}"},
    {"matmul.precision", "highest high medium", SettingInfo::Scope::any_device, "", "1.12",
     "highest", "torch.set_float32_matmul_precision({})"},
}};

}  // namespace perfrepro
