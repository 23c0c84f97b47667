#include "model/settings.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "model/settings_table.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace perfrepro {

namespace {

const SettingInfo* find_setting(const std::string& key) {
  for (const auto& setting : kSettings) {
    if (setting.key == key) return &setting;
  }
  return nullptr;
}

/// These take a Python literal.
bool has_open_prefix(const std::string& key) {
  const Strings path = split(key, '.');
  const auto is_name = [](const std::string& name) {
    return !name.empty() && all_of(name, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_';
    });
  };
  if (path.size() < 2 || !all_of(path, is_name)) return false;
  return path[0] == "dynamo" || path[0] == "inductor" || (path[0] == "default" && path.size() > 3);
}

/// A shell takes the quotes off a word, so they are put back.
std::string python_literal(const std::string& key, const std::string& value) {
  if (value.empty()) throw BadInput(key + " takes a value as Python writes it, such as False or 8");
  static const StringMap constants = {
      {"true", "True"}, {"on", "True"}, {"false", "False"}, {"off", "False"}, {"none", "None"}};
  if (const auto found = constants.find(lower_case(value)); found != constants.end())
    return found->second;
  const bool is_quoted = value.size() > 1 && value.front() == value.back() &&
                         contains(std::string_view("'\""), value[0]);
  char* end = nullptr;
  const bool is_number = std::isfinite(std::strtod(value.c_str(), &end)) && *end == '\0';
  return is_quoted || is_number ? value : json_text(value);
}

std::string python_for_open_key(const std::string& key, const std::string& value) {
  if (!starts_with(key, "default.")) {
    const auto dot = key.find('.');
    return fmt::format("torch._{}.config{} = {}", key.substr(0, dot), key.substr(dot), value);
  }
  const std::size_t first = key.find('.') + 1;
  const std::size_t last = key.rfind('.');
  return fmt::format("{}(..., {}={})", key.substr(first, last - first), key.substr(last + 1),
                     value);
}

}  // namespace

bool is_setting_key(const std::string& key) {
  return find_setting(key) != nullptr || has_open_prefix(key);
}

bool is_python_setting(const std::string& key) {
  const SettingInfo* setting = find_setting(key);
  return setting != nullptr ? *setting->statement != '\0' : has_open_prefix(key);
}

std::string usual_value(const std::string& key) {
  const SettingInfo* setting = find_setting(key);
  return setting != nullptr && is_python_setting(key) ? setting->earlier_value : "";
}

Strings setting_keys() {
  return mapped(kSettings, [](const SettingInfo& setting) { return std::string(setting.key); });
}

std::string setting_value(const std::string& key, const std::string& value) {
  static const StringMap synonyms = {
      {"true", "on"},        {"1", "on"},          {"yes", "on"},
      {"false", "off"},      {"0", "off"},         {"no", "off"},
      {"fp32", "float32"},   {"float", "float32"}, {"fp64", "float64"},
      {"double", "float64"}, {"fp16", "float16"},  {"half", "float16"},
      {"bf16", "bfloat16"},  {"default", "auto"},  {"mem_efficient", "efficient"}};
  if (has_open_prefix(key)) return python_literal(key, value);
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
  if (has_open_prefix(key)) return python_for_open_key(key, value);
  if (is_python_setting(key)) {
    const bool is_switch = value == "on" || value == "off";
    return replace_all(find_setting(key)->statement, "{}",
                       is_switch ? truth(value == "on") : json_text(value));
  }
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
