#include "model/settings.hpp"

#include <fmt/format.h>

#include "model/settings_table.hpp"
#include "support/errors.hpp"

namespace perfrepro {

namespace {

const SettingInfo* find_setting(const std::string& key) {
  for (const auto& setting : kSettings) {
    if (setting.key == key) return &setting;
  }
  return nullptr;
}

}  // namespace

Strings setting_keys() {
  Strings keys;
  for (const auto& setting : kSettings) keys.emplace_back(setting.key);
  return keys;
}

std::string setting_value(const std::string& key, const std::string& value) {
  static const StringMap synonyms = {
      {"true", "on"},        {"1", "on"},          {"yes", "on"},
      {"false", "off"},      {"0", "off"},         {"no", "off"},
      {"fp32", "float32"},   {"float", "float32"}, {"fp64", "float64"},
      {"double", "float64"}, {"fp16", "float16"},  {"half", "float16"},
      {"bf16", "bfloat16"},  {"default", "auto"},  {"mem_efficient", "efficient"}};
  if (!contains(setting_keys(), key)) throw BadInput(unknown_name("setting", key, setting_keys()));
  const Strings valid = split(find_setting(key)->values, ' ');
  for (const auto& spelling : {lower_case(value), lookup(synonyms, lower_case(value))}) {
    if (contains(valid, spelling)) return spelling;
  }
  throw BadInput(unknown_name("value for " + key, value, valid));
}

bool setting_applies(const std::string& key, bool on_gpu) {
  // The release of cuDNN is no setting, but a stack's key that has a scope all the same.
  const SettingInfo* setting = find_setting(key == "cudnn" ? "cudnn.enabled" : key);
  return setting == nullptr ||
         setting->scope != (on_gpu ? SettingInfo::Scope::cpu : SettingInfo::Scope::gpu);
}

std::string python_for(const Setting& setting) {
  const auto& [key, value] = setting;
  const auto truth = [](bool is_true) { return is_true ? "True" : "False"; };
  if (const auto* info = find_setting(key); info != nullptr && *info->attribute != '\0')
    return fmt::format("torch.backends.{} = {}", info->attribute, truth(value == "on"));
  if (key == "dtype") return fmt::format("model.to(torch.{})  # and its inputs", value);
  if (key == "channels_last") {
    return value == "on" ? "model.to(memory_format=torch.channels_last)  # and its inputs; "
                           "channels_last_3d for 5-D"
                         : "model.to(memory_format=torch.contiguous_format)  # and its inputs";
  }
  Strings calls;
  for (const std::string name : {"flash", "efficient", "math", "cudnn"}) {
    calls.push_back(fmt::format("torch.backends.cuda.enable_{}{}_sdp({})",
                                name == "efficient" ? "mem_" : "", name,
                                truth(value == name || value == "auto")));
  }
  return join(calls, "; ") + "  # the last from PyTorch 2.3 on";
}

std::map<std::string, Strings> settings_for_python() {
  std::map<std::string, Strings> table;
  for (const auto& setting : kSettings)
    table[setting.key] = {setting.attribute, setting.since, setting.earlier_value};
  return table;
}

}  // namespace perfrepro
