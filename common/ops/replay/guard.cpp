#include "ops/replay/guard.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "ops/trace/dtypes.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

constexpr double kMostElements = 4294967296.0;
constexpr double kMostInputBytes = 32.0 * (1 << 30);
constexpr std::size_t kMostDimensions = 16;
constexpr std::size_t kLongestList = 2000;

/// Files, code, messages, process-wide state, and memory that is reached with no check.
bool reaches_beyond_tensors(const std::string& op) {
  for (const char* part : {"file", "save", "load", "print", "assert", "warn", "_test_", "foobar",
                           "record_stream", "plan_cache", "manual_seed", "_unsafe_", "sparse",
                           "nested", "jagged", "triton", "_dual", "_fw_primal"}) {
    if (includes(op, part) && op != "_unsafe_view") return true;
  }
  return contains(Strings{"backward", "_backward", "set", "set_", "set_data", "_reshape_alias",
                          "_reshape_alias_copy", "resize", "resize_", "_resize_output",
                          "_resize_output_", "retain_grad"},
                  op);
}

/// Ops that only PyTorch itself calls, with indices that it has made or checked.
bool trusts_indices(const std::string& op) {
  return (starts_with(op, "_") && !starts_with(op, "_unique") && !starts_with(op, "__")) ||
         includes(op, "backward") || includes(op, "ctc_loss");
}

/// With no other text allowed, no argument can be a path or a program.
bool is_mode_word(const std::string& word) {
  static const Strings words = split(
      "none tanh floor trunc constant reflect replicate circular same valid sum prod mean amax "
      "amin max min add "
      "multiply left right ij xy ortho forward backward reduced complete r L U fro nuc linear "
      "lower higher "
      "midpoint nearest",
      ' ');
  return contains(words, word);
}

double number_in(const Argument& argument) {
  return argument.kind == Argument::Kind::integer ? static_cast<double>(argument.integer)
                                                  : argument.real;
}

/// The elements of a tensor, or those that its strides reach over if they are more.
double elements_of(const TensorForm& tensor) {
  double elements = 1;
  double reach = 1;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const double size = std::max(1.0, static_cast<double>(tensor.shape[axis]));
    elements *= size;
    if (!tensor.strides.empty()) reach += (size - 1) * static_cast<double>(tensor.strides[axis]);
  }
  return std::max(elements, reach);
}

/// The most elements that the op's numbers could ask for: a list may be a shape.
double elements_asked_for(const std::string& op, const OpArguments& arguments) {
  // Past this a number stands for "to the end" or for the lowest integer, and is no size.
  constexpr double kSentinel = 4e18;
  const bool counts_out =
      contains(Strings{"arange", "range", "eye", "randperm", "tril_indices", "triu_indices"}, op);
  const bool lists_parts = includes(op, "split") || starts_with(op, "_foreach") ||
                           includes(op, "ctc_loss") || includes(op, "rnn");
  double most = 0;
  for (const auto& argument : arguments) {
    double product = 1;
    for_each_item(argument, [&](const Argument& item) {
      const double size = std::abs(number_in(item));
      const bool is_size =
          counts_out || (item.kind == Argument::Kind::integer &&
                         (size < kSentinel || argument.kind == Argument::Kind::list));
      if (is_size && size > 1) product = lists_parts ? std::max(product, size) : product * size;
    });
    most = std::max(most, product);
  }
  const auto is_number = [&](std::size_t index) {
    return index < arguments.size() && number_in(arguments[index]) != 0;
  };
  if (counts_out && includes(op, "range") && is_number(2) && std::abs(number_in(arguments[2])) < 1)
    most /= std::abs(number_in(arguments[2]));
  return op == "eye" || ends_with(op, "_indices") ? (counts_out ? most * most : most) : most;
}

}  // namespace

bool is_identifier(const std::string& text) {
  constexpr std::size_t kLongest = 100;
  return !text.empty() && text.size() <= kLongest && all_of(text, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  });
}

std::optional<std::string> why_refused(const std::string& op, const OpArguments& arguments) {
  if (!is_identifier(op) || reaches_beyond_tensors(op))
    return "a replay calls only PyTorch's own ops on dense tensors";
  std::optional<std::string> reason;
  for (const auto& argument : arguments) {
    if (std::max(argument.items.size(), arguments.size()) > kLongestList)
      return fmt::format("a list has at most {} items", kLongestList);
    for_each_item(argument, [&](const Argument& item) {
      if (item.kind == Argument::Kind::unrecorded) reason = "an argument was not recorded";
      if (item.kind == Argument::Kind::word && !is_mode_word(item.word))
        reason = "the only text that an op may be given is the name of a mode, such as \"tanh\"";
    });
  }
  double bytes = 0;
  double elements = elements_asked_for(op, arguments);
  for_each_tensor(arguments, [&](const TensorForm& tensor) {
    if (tensor.shape.size() > kMostDimensions)
      reason = fmt::format("a tensor has at most {} dimensions", kMostDimensions);
    const bool may_be_indices = tensor.dtype == "int64" || tensor.dtype == "int32";
    if (tensor.filling.is_given && may_be_indices && trusts_indices(op))
      reason = "it does not check its indices, so its integers cannot be given values";
    elements = std::max(elements, elements_of(tensor));
    bytes += elements_of(tensor) * find_dtype(tensor.dtype)->bytes;
  });
  if (!(elements <= kMostElements)) return "a size is past the limit of 2^32 elements";
  if (bytes > kMostInputBytes) return "its inputs are past the limit of 32 GiB";
  return reason;
}

}  // namespace perfrepro
