#include "ops/profile/work_count.hpp"

#include <cmath>

#include "ops/replay/op_knowledge.hpp"
#include "ops/trace/dtypes.hpp"
#include "ops/trace/op_call.hpp"

namespace perfrepro {
namespace {

using TensorForms = std::vector<TensorForm>;

/// The elements past the axes of the batch and of the channels.
double positions_in(const Sizes& shape) {
  return shape.size() > 2 ? elements_in({shape.begin() + 2, shape.end()}) : 1;
}

/// Counted from the last, which is 0. An axis that is not there has one element.
double axis_from_end(const TensorForm& tensor, std::size_t place) {
  return place < tensor.shape.size() ? static_cast<double>(tensor.shape.rbegin()[place]) : 1;
}

double bytes_of_element(const TensorForm& tensor) {
  const Dtype* dtype = find_dtype(tensor.dtype);
  return dtype != nullptr ? dtype->bytes : 4;
}

/// A broadcast tensor has fewer elements in memory than in its shape.
double bytes_in_memory(const TensorForm& tensor) {
  return bytes_of_element(tensor) *
         std::min(elements_in(tensor.shape), static_cast<double>(storage_size(tensor)));
}

/// The arithmetic of one op, and the elements of its result.
struct Arithmetic {
  double flops = 0;
  double outputs = 0;
  bool uses_cudnn = false;
};

/// (input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)
Arithmetic of_convolution(const OpArguments& arguments) {
  const Sizes& input = arguments.at(0).tensor.shape;
  const Sizes& weight = arguments.at(1).tensor.shape;
  const bool is_transposed = arguments.at(6).integer != 0;
  double positions = 1;
  for (std::size_t axis = 2; axis < weight.size(); ++axis) {
    const auto along = [&](std::size_t place) {
      const auto& items = arguments.at(place).items;
      return static_cast<double>(items.at(items.size() == 1 ? 0 : axis - 2).integer);
    };
    const double reach = along(5) * static_cast<double>(weight[axis] - 1) + 1 - 2 * along(4);
    const auto size = static_cast<double>(input.at(axis));
    positions *=
        is_transposed ? (size - 1) * along(3) + reach : std::floor((size - reach) / along(3)) + 1;
  }
  const auto batch = static_cast<double>(input.at(0));
  const auto channels =
      static_cast<double>(is_transposed ? weight.at(1) * arguments.at(8).integer : weight.at(0));
  return {2 * batch * elements_in(weight) * (is_transposed ? positions_in(input) : positions),
          batch * channels * positions, true};
}

/// (gradient, input, weight, bias_sizes, ..., transposed at 7, ..., the gradients wanted at 10)
Arithmetic of_convolution_backward(const OpArguments& arguments) {
  const Sizes& smaller = arguments.at(arguments.at(7).integer != 0 ? 1 : 0).tensor.shape;
  const double of_one = 2 * static_cast<double>(smaller.at(0)) * positions_in(smaller) *
                        elements_in(arguments.at(2).tensor.shape);
  Arithmetic sum{0, 0, true};
  for (const std::size_t gradient : {0, 1}) {
    if (arguments.at(10).items.at(gradient).integer == 0) continue;
    sum.flops += of_one;
    sum.outputs += elements_in(arguments.at(1 + gradient).tensor.shape);
  }
  return sum;
}

Arithmetic of_product(const TensorForm& left, const TensorForm& right) {
  const double columns = right.shape.size() > 1 ? axis_from_end(right, 0) : 1;
  const double elements = elements_in(left.shape);
  return {2 * elements * columns, elements / std::max(1.0, axis_from_end(left, 0)) * columns};
}

Arithmetic of_attention(const TensorForm& query, const TensorForm& key, const TensorForm& value) {
  const double rows = elements_in(query.shape) / std::max(1.0, axis_from_end(query, 0));
  return {2 * rows * axis_from_end(key, 1) * (axis_from_end(query, 0) + axis_from_end(value, 0)),
          rows * axis_from_end(value, 0)};
}

/// Every row of the input meets each matrix among the weights once.
Arithmetic of_recurrence(const TensorForms& tensors) {
  const TensorForm& input = tensors.at(0);
  Arithmetic sum{0, elements_in(input.shape), true};
  for (std::size_t index = 1; index < tensors.size(); ++index) {
    if (tensors[index].shape.size() != 2) continue;
    sum.flops += 2 * sum.outputs / std::max(1.0, axis_from_end(input, 0)) *
                 elements_in(tensors[index].shape);
  }
  return sum;
}

enum class Formula { none, convolution, convolution_backward, product, attention, recurrence };

Formula formula_of(const std::string& op) {
  if (op == "convolution" || op == "_convolution") return Formula::convolution;
  if (op == "convolution_backward") return Formula::convolution_backward;
  static const Strings products = {"mm", "addmm", "bmm", "baddbmm", "mv", "addmv", "dot"};
  if (contains(products, op) || op == "_addmm_activation") return Formula::product;
  if (includes(op, "scaled_dot_product")) return Formula::attention;
  if (contains(Strings{"lstm", "gru", "rnn_tanh", "rnn_relu"}, op)) return Formula::recurrence;
  return Formula::none;
}

Arithmetic arithmetic_of(const std::string& op, const OpArguments& arguments,
                         const TensorForms& tensors) {
  // The backward pass of attention works the scores out again, and then has four products.
  constexpr double kBackwardAttention = 2.5;
  switch (formula_of(op)) {
    case Formula::convolution:
      return of_convolution(arguments);
    case Formula::convolution_backward:
      return of_convolution_backward(arguments);
    case Formula::product: {
      const std::size_t left = includes(op, "add") ? 1 : 0;
      return of_product(tensors.at(left), tensors.at(left + 1));
    }
    case Formula::attention: {
      if (!ends_with(op, "_backward"))
        return of_attention(tensors.at(0), tensors.at(1), tensors.at(2));
      const Arithmetic forward = of_attention(tensors.at(1), tensors.at(2), tensors.at(3));
      return {kBackwardAttention * forward.flops, 3 * forward.outputs};
    }
    case Formula::recurrence:
      return of_recurrence(tensors);
    case Formula::none:
      break;
  }
  return {};
}

struct Traffic {
  double read = 0;
  double written = 0;
};

Traffic traffic_of(const std::string& op, const TensorForms& tensors) {
  Traffic traffic;
  for (const auto& tensor : tensors) {
    traffic.read += bytes_in_memory(tensor);
    traffic.written = std::max(traffic.written, bytes_in_memory(tensor));
  }
  const TensorForm& first = tensors.front();
  static const Strings overwriting = {"copy_", "fill_", "zero_", "normal_", "uniform_"};
  static const Strings reducing = {"sum", "mean", "amax", "norm", "linalg_vector_norm", "mse_loss"};
  static const Strings picking = {"embedding", "index_select", "index", "gather", "take"};
  if (contains(overwriting, op)) traffic.read -= bytes_in_memory(first);
  if (contains(reducing, op)) traffic.written = 0;
  if (op == "cat" || op == "stack" || starts_with(op, "_foreach_")) traffic.written = traffic.read;
  if (contains(picking, op)) {
    // They read only what they pick, which is at least an element for each index.
    const double row = op == "embedding" ? axis_from_end(first, 0) : 1;
    const double indices = tensors.size() > 1 ? elements_in(tensors[1].shape) : 0;
    traffic.read = traffic.written = indices * row * bytes_of_element(first);
  }
  return traffic;
}

std::string precision_of(const TensorForm& operand, const Arithmetic& arithmetic, Tf32Use tf32) {
  if (contains(Strings{"float64", "float16", "bfloat16"}, operand.dtype)) return operand.dtype;
  return (arithmetic.uses_cudnn ? tf32.in_convolutions : tf32.in_products) ? "tf32" : "float32";
}

void add_op(Work& work, const std::string& op, const OpArguments& arguments,
            const TensorForms& tensors, Tf32Use tf32) {
  Traffic traffic = traffic_of(op, tensors);
  if (const Arithmetic arithmetic = arithmetic_of(op, arguments, tensors); arithmetic.flops > 0) {
    work.flops[precision_of(tensors.front(), arithmetic, tf32)] += arithmetic.flops;
    traffic.written = arithmetic.outputs * bytes_of_element(tensors.front());
  }
  work.bytes += traffic.read + traffic.written;
  if (traffic.written >= kNewMemoryFrom && !ends_with(op, "_")) work.new_bytes += traffic.written;
  ++work.ops;
}

/// Whether its work is that of the ops inside it. That is also so where it casts its arguments, as
/// under autocast, and then calls itself.
bool is_counted_inside(const Trace& trace, std::uint32_t index, const std::string& op) {
  if (op.empty() || may_do_no_work(op) || only_wraps(op) || ends_with(op, "_like")) return true;
  const bool has_formula = formula_of(op) != Formula::none;
  for (std::uint32_t inner = index + 1; inner < trace.host[index].end; ++inner) {
    const std::string inner_op = aten_name(trace.host[inner]);
    if (has_formula ? inner_op == op : formula_of(inner_op) != Formula::none) return true;
  }
  return false;
}

}  // namespace

Work count_work(const Trace& trace, const HostEvent& call, Tf32Use tf32) {
  Work work;
  for (std::uint32_t index = 0; index < trace.host.size(); ++index) {
    const HostEvent& event = trace.host[index];
    if (event.start < call.start || event.start > call.start + call.duration) continue;
    const std::string op = aten_name(event);
    if (is_counted_inside(trace, index, op)) continue;
    const auto recorded = read_op_call(*event.details);
    const TensorForms tensors = recorded ? tensors_in(recorded->arguments) : TensorForms{};
    if (tensors.empty()) continue;
    try {
      add_op(work, op, recorded->arguments, tensors, tf32);
      index = event.end - 1;
    } catch (const std::out_of_range&) {  // NOLINT(*-empty-catch)
      // Another release's arguments, or a sparse tensor: the ops inside it are counted instead.
    }
  }
  return work;
}

}  // namespace perfrepro
