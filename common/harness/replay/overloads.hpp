#pragma once

#include "../../ops/replay/plan.hpp"
#include "perfrepro/repro.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/runtime/operator.h>

#include <optional>
#include <tuple>

/// A trace names an op but not its overload, so that is found from the arguments.
namespace perfrepro::replay {

/// A parameter's type by its spelling in a schema, which unlike the classes is alike in all
/// releases.
struct ParameterType {
  /// "Tensor", "int", "Scalar" and so on.
  std::string element;
  bool is_optional = false;
  bool is_list = false;
  bool has_optional_items = false;
};

inline ParameterType parse_type(std::string text) {
  const auto strip = [&](const std::string& end) {
    const bool has_it = text.size() > end.size() && text.substr(text.size() - end.size()) == end;
    if (has_it) text.resize(text.size() - end.size());
    return has_it;
  };
  ParameterType type;
  type.is_optional = strip("?");
  type.is_list = strip("[]");
  type.has_optional_items = strip("?");
  type.element = text == "SymInt" ? "int" : text;
  return type;
}

inline ParameterType type_of(const c10::Argument& parameter) {
  return parse_type(parameter.type()->str());
}

inline bool is_written(const c10::Argument& parameter) {
  return static_cast<bool>(parameter.alias_info()) && parameter.alias_info()->isWrite();
}

/// How many conversions it takes for the argument to fit, or nothing if it cannot.
inline std::optional<int> misfit(const Argument& argument, const ParameterType& type) {
  using Kind = Argument::Kind;
  const std::string& element = type.element;
  if (argument.kind == Kind::none && (type.is_optional || element == "Device")) return 0;
  if ((argument.kind == Kind::list) != type.is_list) return std::nullopt;
  if (type.is_list) {
    int total = element == "Tensor" || element == "int" ? 0 : 1;
    for (const auto& item : argument.items) {
      const auto own = misfit(item, {element, type.has_optional_items});
      if (!own) return std::nullopt;
      total += *own;
    }
    return total;
  }
  const bool is_number = argument.kind == Kind::boolean || argument.kind == Kind::integer ||
                         argument.kind == Kind::real;
  const char* own = argument.kind == Kind::tensor    ? "Tensor"
                    : argument.kind == Kind::word    ? "str"
                    : argument.kind == Kind::boolean ? "bool"
                    : argument.kind == Kind::integer ? "int"
                    : argument.kind == Kind::real    ? "float"
                                                     : "";
  if (element == own) return 0;
  const bool converts = (is_number && element == "Scalar") ||
                        (argument.kind == Kind::integer && element == "float") ||
                        (argument.kind == Kind::none && element == "Tensor");
  return converts ? std::optional(1) : std::nullopt;
}

inline bool gives_tensors(const c10::FunctionSchema& schema) {
  const auto is_tensor = [](const c10::Argument& part) {
    return type_of(part).element == "Tensor";
  };
  return std::any_of(schema.returns().begin(), schema.returns().end(), is_tensor) ||
         std::any_of(
             schema.arguments().begin(), schema.arguments().end(),
             [&](const auto& parameter) { return is_tensor(parameter) && is_written(parameter); });
}

/// Parameters left to their defaults, conversions, and outputs given as arguments. Less is better.
using Fit = std::tuple<int, int, int>;

inline std::optional<Fit> fit_of(const OpArguments& arguments, const c10::FunctionSchema& schema) {
  const auto& parameters = schema.arguments();
  if (arguments.size() > parameters.size() || !gives_tensors(schema)) return std::nullopt;
  Fit fit;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    // A parameter that a later release added has a default that does what the traced call did.
    if (index >= arguments.size() && !parameters[index].default_value()) return std::nullopt;
    const auto own =
        index < arguments.size() ? misfit(arguments[index], type_of(parameters[index])) : 0;
    if (!own) return std::nullopt;
    std::get<0>(fit) += index >= arguments.size() ? 1 : 0;
    std::get<1>(fit) += *own;
    std::get<2>(fit) += is_written(parameters[index]) ? 1 : 0;
  }
  return fit;
}

/// Only from the dispatcher: TorchScript has further "aten" ops, which print, save and run code.
inline c10::OperatorHandle choose_overload(const PlannedOp& op) {
  const std::string name = "aten::" + op.op;
  std::vector<c10::OperatorHandle> best;
  std::optional<Fit> best_fit;
  bool exists = false;
  const auto candidates = torch::jit::getAllOperatorsFor(c10::Symbol::fromQualString(name));
  for (const auto& candidate : candidates) {
    const auto handle =
        c10::Dispatcher::singleton().findSchema(candidate->schema().operator_name());
    if (!handle) continue;
    exists = true;
    const auto fit = fit_of(op.arguments, handle->schema());
    if (!fit || (best_fit && *best_fit <= *fit)) continue;
    best.push_back(*handle);
    best_fit = fit;
  }
  if (!exists) Test::skip("this stack lacks the op " + name);
  if (best.empty())
    Test::skip("on this stack " + name + " takes other arguments, or gives no tensor");
  return best.back();
}

}  // namespace perfrepro::replay
