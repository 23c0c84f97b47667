#pragma once

#include <map>
#include <set>
#include <string>

#include "perfrepro/compat.hpp"

namespace perfrepro::detail {

/// LibTorch's global switches, and the dtype and layout of inputs, under a stack's keys.
class Settings {
 public:
  using Values = std::map<std::string, std::string>;

  void set(const std::string& key, const std::string& value);
  void restore(const Values& earlier);

  /// Read back from LibTorch, so they are what holds and not what was asked for.
  [[nodiscard]] Values values() const;

  void set_for_stack(const std::string& key, const std::string& value);
  [[nodiscard]] bool stack_chose(const std::string& key) const { return by_stack_.count(key) > 0; }

  /// Throws if a switch that the stack chose was changed behind the back of this object.
  void require_unchanged() const;

  [[nodiscard]] at::ScalarType dtype() const;
  [[nodiscard]] bool channels_last() const { return inputs_.at("channels_last") == "on"; }

 private:
  Values inputs_ = {{"dtype", "float32"}, {"channels_last", "off"}};
  /// What each switch was last set to.
  Values given_;
  std::set<std::string> by_stack_;
};

}  // namespace perfrepro::detail
