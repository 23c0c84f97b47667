#pragma once

// Also compiled for each stack, so it needs nothing but the standard library.

#include <cstdint>
#include <string>
#include <vector>

namespace perfrepro {

using Sizes = std::vector<std::int64_t>;

/// The values that a tensor is given in a replay.
struct Filling {
  enum class Kind {
    /// With a deviation of `high`.
    normal,
    uniform,
    /// From `low` to `high` - 1.
    integers,
    /// In even steps from 0 to `high`.
    offsets,
    /// Normal, with `high` added to each matrix's diagonal, so that it can be factorised.
    diagonal
  };
  Kind kind = Kind::normal;
  double low = 0;
  double high = 1;
  /// By the replay file. Otherwise it is chosen to suit the op.
  bool is_given = false;
};

/// All that is known of a tensor, which is never its values.
struct TensorForm {
  /// As Python names it: "float32". Empty if the trace does not say.
  std::string dtype;
  Sizes shape = {};
  /// Empty for a contiguous tensor.
  Sizes strides = {};
  /// In the host's memory, also when the op runs on a GPU.
  bool on_host = false;
  bool pinned = false;
  bool requires_grad = false;
  Filling filling = {};
};

inline double elements_in(const Sizes& shape) {
  double elements = 1;
  for (const auto size : shape) elements *= static_cast<double>(size);
  return elements;
}

/// The elements that the tensor's strides reach over.
inline std::int64_t storage_size(const TensorForm& form) {
  std::int64_t elements = 1;
  std::int64_t reach = 1;
  for (std::size_t axis = 0; axis < form.shape.size(); ++axis) {
    elements *= form.shape[axis];
    if (!form.strides.empty()) reach += (form.shape[axis] - 1) * form.strides[axis];
  }
  return form.strides.empty() || elements == 0 ? elements : reach;
}

/// One argument of an op.
struct Argument {
  enum class Kind { none, boolean, integer, real, word, tensor, list, unrecorded };
  Kind kind = Kind::none;
  /// Also a boolean, as 0 or 1.
  std::int64_t integer = 0;
  double real = 0;
  std::string word = {};
  TensorForm tensor = {};
  std::vector<Argument> items = {};
};

using OpArguments = std::vector<Argument>;

/// Calls `visit` for the argument, or for each item if it is a list.
template <class AnyArgument, class Visit>
void for_each_item(AnyArgument& argument, const Visit& visit) {
  if (argument.kind != Argument::Kind::list) visit(argument);
  for (auto& item : argument.items) visit(item);
}

template <class AnyArguments, class Visit>
void for_each_tensor(AnyArguments& arguments, const Visit& visit) {
  for (auto& argument : arguments) {
    for_each_item(argument, [&](auto& item) {
      if (item.kind == Argument::Kind::tensor) visit(item.tensor);
    });
  }
}

}  // namespace perfrepro
