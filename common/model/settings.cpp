#include "model/settings.hpp"

#include "support/errors.hpp"

namespace perfrepro {

Strings setting_keys() {
  return {"cudnn.enabled", "cudnn.benchmark", "cudnn.deterministic",
          "cudnn.tf32",    "matmul.tf32",     "onednn.enabled",
          "sdpa",          "channels_last",   "dtype"};
}

std::string setting_value(const std::string& key, const std::string& value) {
  static const StringMap synonyms = {
      {"true", "on"},        {"1", "on"},          {"yes", "on"},
      {"false", "off"},      {"0", "off"},         {"no", "off"},
      {"fp32", "float32"},   {"float", "float32"}, {"fp64", "float64"},
      {"double", "float64"}, {"fp16", "float16"},  {"half", "float16"},
      {"bf16", "bfloat16"},  {"default", "auto"},  {"mem_efficient", "efficient"}};
  if (!contains(setting_keys(), key)) throw BadInput(unknown_name("setting", key, setting_keys()));
  Strings valid = {"on", "off"};
  if (key == "dtype") valid = {"float32", "float64", "float16", "bfloat16"};
  if (key == "sdpa") valid = {"auto", "flash", "efficient", "math", "cudnn"};
  for (const auto& spelling : {lower_case(value), lookup(synonyms, lower_case(value))}) {
    if (contains(valid, spelling)) return spelling;
  }
  throw BadInput(unknown_name("value for " + key, value, valid));
}

bool setting_applies(const std::string& key, bool on_gpu) {
  if (starts_with(key, "cudnn") || key == "matmul.tf32") return on_gpu;
  return key != "onednn.enabled" || !on_gpu;
}

}  // namespace perfrepro
