#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "support/json.hpp"
#include "support/statistics.hpp"
#include "support/units.hpp"

namespace perfrepro {

/// A stored type lists its members once, in `void fields(Fields&, Type&)`, and that list both
/// writes and reads it. A member that is absent or null keeps its default.
class Fields {
 public:
  explicit Fields(Json& output) : output_(&output) {}
  /// A strict reader refuses unknown keys, which in a file that people edit are typos.
  explicit Fields(JsonNode input, bool is_strict = false)
      : input_(std::move(input)), is_strict_(is_strict) {}

  /// Significant digits of the numbers that follow in this object.
  int digits = 7;
  /// JSON writes NaN as null, which is otherwise refused in a list of numbers.
  bool allows_nan = false;

  [[nodiscard]] bool reads() const { return input_.has_value(); }
  [[nodiscard]] bool writes() const { return output_ != nullptr; }
  /// Guards members that are written only under a condition, and always read.
  [[nodiscard]] bool when(bool condition) const { return !writes() || condition; }
  [[nodiscard]] const JsonNode& input() const { return input_.value(); }
  [[nodiscard]] Json& output() const { return *output_; }

  /// Nothing if there is no such member to read.
  std::optional<Fields> enter(const std::string& key) {
    if (writes()) return at((*output_)[key]);
    if (keys_ != nullptr) add_once(*keys_, key);
    auto member = reads() ? input_->find(key) : std::nullopt;
    return member ? std::optional(at(*std::move(member), key)) : std::nullopt;
  }

  template <class Value>
  void always(const std::string& key, Value& value) {
    if (auto member = enter(key)) member->transfer(value);
  }
  template <class Value>
  void required(const std::string& key, Value& value) {
    if (reads() && !input_->find(key)) input_->fail("'" + key + "' is missing");
    always(key, value);
  }
  /// Not written while it is empty, zero or false.
  template <class Value>
  void optional(const std::string& key, Value& value) {
    if (when(is_set(value))) always(key, value);
  }
  /// Computed from other members, so it is not read.
  template <class Value>
  void derived(const std::string& key, Value value) {
    if (!reads()) always(key, value);
  }
  /// Empty text is written as null.
  void nullable(const std::string& key, std::string& text) {
    if (enter(key) && when(!text.empty())) always(key, text);
  }
  void percent(const std::string& key, double& fraction) {
    double value = 100 * fraction;
    required(key, value);
    if (reads()) fraction = value / 100;
  }
  /// A member whose own members stand among these. It is present if `marker` is.
  template <class Value>
  void flatten(const std::string& marker, std::optional<Value>& value) {
    if (reads() && input_->find(marker)) value = Value();
    if (value) fields(*this, *value);
  }

  /// These two check what was read, and name the member's line.
  void check(const std::string& key, bool holds, std::string_view cause) const {
    if (reads() && !holds) input_->find(key).value_or(*input_).fail(std::string(cause));
  }
  void check_positive(const std::string& key) const {
    const auto member = reads() ? input_->find(key) : std::nullopt;
    if (!member) return;
    if (!member->raw().is_structured()) return static_cast<void>(member->positive_number());
    for (const auto& number : member->raw())
      check(key, number.get<double>() > 0, "expected a number above zero, found " + number.dump());
  }

  template <class Value>
  void transfer(Value& value) {
    if constexpr (std::is_same_v<Value, double>) {
      if (reads()) value = allows_nan && input_->raw().is_null() ? NAN : input_->number();
      if (writes()) *output_ = round_to_digits(value, digits);
    } else if constexpr (std::is_enum_v<Value>) {
      const Strings& names = names_of(value);
      if (reads()) value = static_cast<Value>(input_->choice(key_, names));
      if (writes()) *output_ = names.at(static_cast<std::size_t>(value));
    } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
      if (reads()) read(value);
      if (writes()) *output_ = value;
    } else if constexpr (std::is_same_v<Value, Json>) {
      if (writes()) *output_ = std::move(value);
    } else {
      if (writes()) *output_ = Json::object();
      if (is_strict_) input_->allow_only(keys_of<Value>());
      fields(*this, value);
    }
  }
  template <class Value>
  void transfer(std::optional<Value>& value) {
    if (reads()) value = Value();
    if (value) transfer(*value);
  }
  template <class Value>
  void transfer(std::vector<Value>& values) {
    if (writes()) {
      *output_ = Json::array();
      for (auto& value : values) at(output_->emplace_back()).transfer(value);
      return;
    }
    values.clear();
    for (auto& item : input_->items()) at(std::move(item), key_).transfer(values.emplace_back());
  }
  template <class Value>
  void transfer(std::map<std::string, Value>& values) {
    if (writes()) {
      *output_ = Json::object();
      for (auto& [key, value] : values) always(key, value);
      return;
    }
    for (auto& [key, node] : input_->members()) at(std::move(node), key).transfer(values[key]);
  }

 private:
  /// Neither reads nor writes: it collects the keys.
  explicit Fields(Strings& keys) : keys_(&keys) {}

  template <class Value>
  static Strings keys_of() {
    Strings keys;
    Fields lister(keys);
    Value blank{};
    fields(lister, blank);
    return keys;
  }

  template <class Value>
  static bool is_set(const std::optional<Value>& value) {
    return value.has_value();
  }
  template <class Value>
  static bool is_set(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return value != Value{};
    } else {
      return !value.empty();
    }
  }

  void read(bool& value) const { value = input_->boolean(); }
  void read(int& value) const { value = input_->integer(); }
  void read(std::size_t& value) const { value = input_->integer(); }
  void read(std::string& value) const { value = input_->text(); }

  [[nodiscard]] Fields at(Json& output) const {
    Fields inner(output);
    inner.digits = digits;
    return inner;
  }
  [[nodiscard]] Fields at(JsonNode input, const std::string& key) const {
    Fields inner(std::move(input), is_strict_);
    inner.key_ = key;
    inner.allows_nan = allows_nan;
    return inner;
  }

  Json* output_ = nullptr;
  std::optional<JsonNode> input_;
  Strings* keys_ = nullptr;
  bool is_strict_ = false;
  std::string key_;
};

inline void fields(Fields& io, Interval& ratio) {
  io.required("ratio", ratio.estimate);
  io.required("low", ratio.low);
  io.required("high", ratio.high);
}

/// As Fields::flatten, with nulls for no ratio.
inline void ratio_or_nulls(Fields& io, std::optional<Interval>& ratio) {
  for (const char* key : {"ratio", "low", "high"}) io.derived(key, Json());
  io.flatten("ratio", ratio);
}

template <class Value>
Json to_json(const Value& value) {
  Json json;
  Fields(json).transfer(const_cast<Value&>(value));  // writing changes nothing
  return json;
}

template <class Value>
Value read_as(const JsonNode& node, bool is_strict = false) {
  Value value{};
  Fields(node, is_strict).transfer(value);
  return value;
}

}  // namespace perfrepro
