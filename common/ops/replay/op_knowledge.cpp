#include "ops/replay/op_knowledge.hpp"

#include <set>

namespace perfrepro {
namespace {

using Names = std::set<std::string>;

Names names_in(std::string_view text) {
  const Strings words = split(text, ' ');
  return {words.begin(), words.end()};
}

std::string out_of_place(const std::string& op) {
  return ends_with(op, "_") ? op.substr(0, op.size() - 1) : op;
}

/// Where an op takes text or a list of optional tensors, which the profiler writes as it writes
/// None.
std::optional<std::size_t> place_of_unwritten(const std::string& op) {
  static const std::map<std::size_t, Names> places = {
      {0, names_in("einsum")},
      {1,
       names_in(
           "gelu index index_put _index_put_impl meshgrid segment_reduce _linalg_eigh linalg_eigh "
           "linalg_eigvalsh linalg_qr linalg_svdvals linalg_cond linalg_matrix_norm linalg_norm")},
      {2, names_in("gelu_backward div divide pad linalg_svd")},
      {3, names_in("_linalg_svd linalg_lstsq pad_sequence _segment_reduce_backward")},
      {4, names_in(
              "conv1d conv2d conv3d _convolution_mode scatter scatter_reduce index_reduce quantile "
              "nanquantile searchsorted")},
      {6, names_in("stft")}};
  if (starts_with(op, "fft_")) return 3;
  for (const auto& [place, names] : places) {
    if (names.count(out_of_place(op)) > 0) return place;
  }
  return std::nullopt;
}

/// Lengths and counts in a tensor decide how much these do.
bool takes_sizes_as_data(const std::string& op, const OpArguments& arguments) {
  static const Names second = names_in(
      "lstm gru rnn_tanh rnn_relu repeat_interleave _pack_padded_sequence "
      "_pad_packed_sequence tensor_split");
  const auto is_tensor = [&](std::size_t index) {
    return index < arguments.size() && arguments[index].kind == Argument::Kind::tensor;
  };
  return (second.count(op) > 0 && is_tensor(1)) || (includes(op, "ctc_loss") && is_tensor(3)) ||
         (op == "repeat_interleave" && arguments.size() <= 2) ||
         op == "_pack_padded_sequence_backward" ||
         (op == "one_hot" && arguments.size() == 2 && arguments[1].integer < 0) ||
         (ends_with(op, "_attention_forward") && is_tensor(3) &&
          arguments[3].tensor.dtype == "int32");
}

}  // namespace

bool is_recurrent(const std::string& op) {
  return includes(op, "lstm") || includes(op, "gru") || includes(op, "rnn");
}

bool may_do_no_work(const std::string& op) {
  static const Names names = names_in(
      "alias as_strided broadcast_tensors broadcast_to chunk contiguous detach diagonal dropout "
      "empty empty_like "
      "empty_strided expand expand_as flatten is_nonzero is_same_size is_pinned item lift_fresh "
      "_local_scalar_dense "
      "movedim mT narrow new_empty new_empty_strided numpy_T permute reshape _reshape_alias "
      "reshape_as resize resize_as "
      "resolve_conj resolve_neg result_type select set size slice split split_with_sizes squeeze "
      "stride swapaxes t "
      "to transpose type_as unbind unflatten unfold unsafe_chunk unsafe_split unsqueeze "
      "_unsafe_view view view_as "
      "view_as_complex view_as_real _has_compatible_shallow_copy_type _nnpack_available "
      "is_floating_point is_complex");
  return names.count(out_of_place(op)) > 0;
}

bool only_wraps(const std::string& op) {
  static const Names names = names_in(
      "to _to_copy type_as pin_memory _pin_memory item _local_scalar_dense "
      "is_nonzero equal allclose einsum");
  return names.count(op) > 0;
}

bool depends_on_gradients(const std::string& op) {
  static const Names names = names_in(
      "scaled_dot_product_attention matmul linear lstm gru rnn_tanh rnn_relu "
      "max_pool1d max_pool2d max_pool3d embedding_bag");
  return names.count(op) > 0;
}

bool has_free_result(const std::string& op, bool is_backward) {
  static const Names values = names_in(
      "argsort argmax argmin _unique _unique2 topk svd linalg_svd qr linalg_qr geqrf linalg_eig "
      "linalg_eigvals max_unpool2d max_unpool3d");
  // With repeated indices, any of the writes may be the last.
  static const Names writes = names_in("scatter index_put index_copy put");
  // Which of several equal values gets the gradient.
  static const Names gradients = names_in("sort max min median kthvalue mode cummax cummin");
  const std::string plain = out_of_place(op);
  return values.count(plain) > 0 || writes.count(plain) > 0 || includes(op, "empty") ||
         includes(op, "backward") || (is_backward && gradients.count(plain) > 0);
}

std::optional<std::string> why_not_repeatable(const std::string& op, const OpCall& call) {
  if (takes_sizes_as_data(op, call.arguments))
    return "its work depends on the values in its tensors";
  bool is_whole = true;
  for (const auto& argument : call.arguments) {
    for_each_item(argument, [&](const Argument& item) {
      if (item.kind == Argument::Kind::unrecorded) is_whole = false;
      if (item.kind == Argument::Kind::tensor && item.tensor.dtype.empty()) is_whole = false;
    });
  }
  if (call.is_exact) {
    return is_whole ? std::nullopt
                    : std::optional("an argument is of a kind that a replay cannot hold");
  }
  const auto place = place_of_unwritten(op);
  if (place && *place < call.arguments.size() &&
      call.arguments[*place].kind == Argument::Kind::none)
    is_whole = false;
  if (is_whole) return std::nullopt;
  return "the profiler does not record all its arguments, which importing the Python file would";
}

std::string assume_usual_mode(const std::string& op, OpCall& call) {
  const auto place = place_of_unwritten(op);
  if (call.is_exact || !starts_with(op, "gelu") || !place || *place >= call.arguments.size() ||
      call.arguments[*place].kind != Argument::Kind::none)
    return {};
  call.arguments[*place] = {Argument::Kind::word, 0, 0, "none"};
  return "gelu is the exact one, and not its tanh approximation";
}

void mark_host_tensors(const std::string& op, const std::string& work, OpArguments& arguments) {
  static const Names arithmetic =
      names_in("add sub rsub mul div true_divide floor_divide remainder pow");
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    TensorForm& tensor = arguments[index].tensor;
    if (arguments[index].kind != Argument::Kind::tensor) continue;
    // A Python number beside a tensor arrives as a tensor of no dimensions.
    const bool is_number =
        tensor.shape.empty() && (tensor.dtype == "float64" || tensor.dtype == "int64");
    const bool takes_numbers =
        arithmetic.count(out_of_place(op)) > 0 || includes(op, "efficient_attention");
    const bool is_copied =
        op == "copy_" && includes(work, index == 0 ? "Memcpy DtoH" : "Memcpy HtoD");
    tensor.on_host = is_copied || (is_number && takes_numbers && index > 0);
    tensor.pinned = is_copied && includes(work, "Pinned");
  }
}

}  // namespace perfrepro
