#include "ops/reduce/fragment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <numeric>

namespace perfrepro {
namespace {

std::string last_word_of(const std::string& function) {
  const std::string word =
      split(replace_all(replace_all(function, ".__get__", ""), ".__call__", ""), '.').back();
  const std::size_t first = word.find_first_not_of('_');
  return word.substr(first, word.find_last_not_of('_') + 1 - first);
}

/// Each run of letters, digits, dots and `$` that is a whole number is handed to `edit`.
template <class Edit>
std::string with_numbers_edited(const std::string& code, const Edit& edit) {
  constexpr std::size_t kMostDigits = 15;
  std::string edited;
  for (std::size_t start = 0; start < code.size();) {
    std::size_t end = start;
    while (end < code.size() && (std::isalnum(static_cast<unsigned char>(code[end])) != 0 ||
                                 includes("_.$", code.substr(end, 1))))
      ++end;
    const std::string word = code.substr(start, std::max(end, start + 1) - start);
    const bool is_number =
        word.size() < kMostDigits && word.find_first_not_of("0123456789") == std::string::npos;
    edited += is_number ? std::to_string(edit(std::stoll(word))) : word;
    start += word.size();
  }
  return edited;
}

/// The axes keep their order in memory, their gaps and their broadcasting.
Sizes strides_for(const Sizes& shape, const TensorForm& before) {
  std::vector<std::size_t> order(before.strides.size());
  std::iota(order.begin(), order.end(), 0);
  sort_by(order, [&](std::size_t item) { return before.strides[item]; });
  Sizes strides = before.strides;
  std::int64_t old_extent = 1;
  std::int64_t new_extent = 1;
  for (const std::size_t axis : order) {
    if (strides[axis] == 0) continue;
    strides[axis] = (before.strides[axis] * new_extent + old_extent - 1) / old_extent;
    if (before.shape[axis] < 2) continue;
    old_extent = before.strides[axis] * before.shape[axis];
    new_extent = strides[axis] * shape[axis];
  }
  return strides;
}

void resize(CallInput& input, std::int64_t from, std::int64_t to) {
  if (!input.tensor) return;
  TensorForm& tensor = *input.tensor;
  Sizes shape = tensor.shape;
  std::replace(shape.begin(), shape.end(), from, to);
  tensor.strides = strides_for(shape, tensor);
  tensor.shape = shape;
  if (input.pattern) input.pattern->shape = shape;
  Filling& filling = tensor.filling;
  if (filling.kind == Filling::Kind::integers && filling.high <= static_cast<double>(from))
    filling.high = std::min(filling.high, static_cast<double>(to));  // they may index that axis
}

}  // namespace

std::vector<CallInput> Fragment::inputs() const {
  std::vector<CallInput> found;
  std::set<int> known;
  for (const auto& call : calls) {
    for (const auto& input : call.inputs) {
      if (known.insert(input.value).second) found.push_back(input);
    }
    known.insert(call.outputs.begin(), call.outputs.end());
  }
  return found;
}

std::vector<int> Fragment::results() const {
  std::set<int> taken = {0};
  for (const auto& call : calls) {
    for (const auto& input : call.inputs) taken.insert(input.value);
  }
  std::vector<int> found;
  for (const auto& call : calls) {
    for (const int output : pass == Pass::forward ? call.outputs : call.differentiable) {
      if (!call.is_setup && taken.count(output) == 0) found.push_back(output);
    }
  }
  return found;
}

bool Fragment::is_whole() const {
  return !results().empty() &&
         all_of(inputs(), [](const auto& input) { return input.tensor.has_value(); });
}

bool Fragment::uses_torch() const {
  return !is_of_library() || !inputs().empty() || !context.empty() || !settings.empty() ||
         any_of(calls, [](const auto& call) {
           return contains(call.imports, "torch") || contains(call.packages, "torch");
         });
}

std::string Fragment::key() const {
  std::string text =
      fmt::format("{} {} {} {} {}", static_cast<int>(pass), context, compile, settings, shortest);
  std::map<int, std::size_t> places;
  for (const auto& call : calls) {
    text += fmt::format("\n{} {}", call.is_setup, call.code);
    for (const auto& input : call.inputs) {
      text += fmt::format(" {}", places.try_emplace(input.value, places.size()).first->second);
      if (const auto& tensor = input.tensor) {
        text += fmt::format(" {} {} {} {} {}", tensor->dtype, tensor->shape, tensor->strides,
                            tensor->requires_grad, tensor->on_host);
      }
    }
    for (const int output : call.outputs) places.try_emplace(output, places.size());
  }
  return text;
}

std::string Fragment::name() const {
  return compile.empty() ? last_word_of(calls.back().function) : "compiled";
}

std::string Fragment::long_name() const {
  const std::string first = last_word_of(calls.front().function);
  return first == name() || is_of_library() || !compile.empty() ? name() : first + "_" + name();
}

std::string Fragment::title() const {
  constexpr std::size_t kMostNamed = 4;
  Strings functions;
  for (const auto& call : calls) {
    if (!call.is_setup)
      add_once(functions, is_of_library() ? call.function : last_word_of(call.function));
  }
  Strings shapes;
  for (const auto& input : inputs()) shapes.push_back(shape_text(input.tensor.value().shape));
  return (compile.empty() ? "" : "compiled ") + first_few(functions, kMostNamed) +
         (shapes.empty() ? "" : " on " + first_few(shapes, kMostNamed)) +
         (longest > 0 ? fmt::format(" (lengths from {} to {})", shortest, longest) : "") +
         (includes(context, "autocast") ? " under autocast" : "") +
         (pass == Pass::forward ? "" : " with its backward pass");
}

Fragment Fragment::without(std::size_t first, std::size_t end) const {
  Fragment rest = *this;
  rest.calls.clear();
  std::map<int, int> unchanged;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    RecordedCall call = calls[index];
    for (auto& input : call.inputs) {
      if (unchanged.count(input.value) > 0) input.value = unchanged[input.value];
    }
    if (index < first || index >= end) {
      rest.calls.push_back(std::move(call));
    } else if (call.mutates) {
      unchanged[call.outputs.at(0)] = call.inputs.at(0).value;
    }
  }
  return rest;
}

std::set<std::int64_t> Fragment::sizes() const {
  std::set<std::int64_t> found;
  for (const auto& input : inputs())
    found.insert(input.tensor.value().shape.begin(), input.tensor.value().shape.end());
  for (const auto& call : calls) {
    if (!is_of_library()) break;
    with_numbers_edited(call.code,
                        [&](std::int64_t number) { return *found.insert(number).first; });
  }
  found.erase(longest);
  return found;
}

Fragment Fragment::resized(std::int64_t from, std::int64_t to) const {
  Fragment smaller = *this;
  const auto edit = [&](std::int64_t number) { return number == from ? to : number; };
  for (auto& call : smaller.calls) {
    call.code = with_numbers_edited(call.code, edit);
    for (auto& expression : call.cpp) expression = with_numbers_edited(expression, edit);
    for (auto& input : call.inputs) resize(input, from, to);
  }
  return smaller;
}

std::string with_names(std::string code, const RecordedCall& call,
                       const std::map<int, std::string>& names) {
  for (std::size_t index = 0; index < call.inputs.size(); ++index)
    code = replace_all(code, fmt::format("${}$", index), names.at(call.inputs[index].value));
  return code;
}

}  // namespace perfrepro
