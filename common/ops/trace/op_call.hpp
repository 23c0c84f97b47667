#pragma once

#include <optional>

#include "ops/trace/argument.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// The arguments of one op in a trace.
struct OpCall {
  OpArguments arguments;
  /// The names of the last arguments, if Python takes them only by name.
  Strings keywords = {};
  /// From our own recorder. PyTorch's profiler writes text, devices and lists of optional tensors
  /// as it writes None, gives no dtype for a list of tensors, and no tensor's device.
  bool is_exact = false;
  bool has_scalars = true;
  bool has_strides = true;
};

/// Nothing if the event's details hold no shapes, or are not as a profiler writes them.
std::optional<OpCall> read_op_call(const std::string& details);

/// An argument as a replay file has it.
Json to_json(const Argument& argument);
Argument read_argument(const JsonNode& node);

std::vector<TensorForm> tensors_in(const OpArguments& arguments);

inline bool needs_gradient(const TensorForm& tensor) { return tensor.requires_grad; }

/// "8x3x224x224", and "scalar" for no dimensions.
std::string shape_text(const Sizes& shape);

/// The shapes of the tensors among the arguments: "8x3x224x224, 64x3x7x7".
std::string shapes_text(const OpArguments& arguments);

}  // namespace perfrepro
