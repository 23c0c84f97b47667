#include "settings.hpp"

#include "compat_internal.hpp"

namespace perfrepro::detail {

void Settings::set(const std::string& key, const std::string& value) {
  if (inputs_.count(key) > 0) {
    inputs_[key] = value;
    return;
  }
  for (const auto& option : compat::switches()) {
    if (option.key != key) continue;
    if (option.get() != value) option.set(value);
    if (option.get() != value)
      throw std::runtime_error("LibTorch did not take " + key + "=" + value);
    given_[key] = value;
    return;
  }
  throw std::invalid_argument("unknown setting '" + key + "'");
}

void Settings::require_unchanged() const {
  for (const auto& option : compat::switches()) {
    if (!stack_chose(option.key) || option.get() == given_.at(option.key)) continue;
    throw std::runtime_error("the stack's setting " + option.key + "=" + given_.at(option.key) +
                             " did not hold: the case changes it through LibTorch, where "
                             "test.prefer or test.require should be used");
  }
}

void Settings::restore(const Values& earlier) {
  for (const auto& [key, value] : earlier) set(key, value);
}

Settings::Values Settings::values() const {
  Values all = inputs_;
  for (const auto& option : compat::switches()) all[option.key] = option.get();
  return all;
}

void Settings::set_for_stack(const std::string& key, const std::string& value) {
  set(key, value);
  by_stack_.insert(key);
}

at::ScalarType Settings::dtype() const {
  const std::string& name = inputs_.at("dtype");
  if (name == "float32") return at::kFloat;
  if (name == "float64") return at::kDouble;
  if (name == "float16") return at::kHalf;
  if (name == "bfloat16") return at::kBFloat16;
  throw std::invalid_argument("unknown dtype '" + name + "'");
}

}  // namespace perfrepro::detail
