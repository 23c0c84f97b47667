#include "ops/replay/filling.hpp"

#include <map>

#include "ops/replay/op_knowledge.hpp"
#include "ops/trace/dtypes.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

/// An op's arguments by position. What a faulty file lacks counts as a size of 1.
class OpInputs {
 public:
  explicit OpInputs(OpArguments& arguments) : arguments_(arguments) {}

  [[nodiscard]] std::int64_t integer(std::size_t index) const {
    return index < arguments_.size() ? arguments_[index].integer : 1;
  }

  /// Of a tensor, or a list of sizes.
  [[nodiscard]] Sizes shape(std::size_t index) const {
    if (index >= arguments_.size()) return {};
    Sizes sizes = arguments_[index].tensor.shape;
    for (const auto& item : arguments_[index].items) sizes.push_back(item.integer);
    return sizes;
  }

  /// The elements from one axis to another. Negative axes count from the end.
  [[nodiscard]] double extent(std::size_t index, std::int64_t first, std::int64_t last) const {
    const Sizes sizes = shape(index);
    const auto rank = static_cast<std::int64_t>(sizes.size());
    double elements = 1;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      if (axis >= (first < 0 ? first + rank : first) && axis <= (last < 0 ? last + rank : last))
        elements *= static_cast<double>(sizes[axis]);
    }
    return elements;
  }
  [[nodiscard]] double size(std::size_t index, std::int64_t axis) const {
    return extent(index, axis, axis);
  }

  /// Fillings for floats leave integers alone, and the other way round.
  void fill(std::size_t index, const Filling& filling) {
    if (index >= arguments_.size()) return;
    for_each_item(arguments_[index], [&](Argument& item) { fill(item, filling); });
  }

  static void fill(Argument& item, const Filling& filling) {
    if (item.kind != Argument::Kind::tensor || item.tensor.dtype == "bool" ||
        item.tensor.filling.is_given)
      return;
    const bool for_floats =
        filling.kind == Filling::Kind::normal || filling.kind == Filling::Kind::uniform;
    if (find_dtype(item.tensor.dtype)->is_floating == for_floats) item.tensor.filling = filling;
  }

 private:
  OpArguments& arguments_;
};

constexpr Filling kProbability = {Filling::Kind::uniform, 0.01, 0.99};
constexpr Filling kPositive = {Filling::Kind::uniform, 0.5, 1.5};

Filling below(double bound) { return {Filling::Kind::integers, 0, std::max(bound, 1.0)}; }

bool is_one_of(const std::string& op, std::string_view names) {
  return contains(split(names, ' '), op);
}

void fill_indices(const std::string& op, OpInputs& inputs) {
  if (is_one_of(op, "embedding embedding_bag _embedding_bag _embedding_bag_forward_only")) {
    inputs.fill(1, below(inputs.size(0, 0)));
    inputs.fill(2, {Filling::Kind::offsets, 0, inputs.extent(1, 0, -1)});
  } else if (is_one_of(op, "embedding_backward embedding_dense_backward")) {
    inputs.fill(1, below(static_cast<double>(inputs.integer(2))));
  } else if (op == "_embedding_bag_backward") {
    inputs.fill(1, below(static_cast<double>(inputs.integer(6))));
    inputs.fill(2, {Filling::Kind::offsets, 0, inputs.extent(1, 0, -1)});
    inputs.fill(3, {Filling::Kind::offsets, 0, std::max(inputs.size(0, 0) - 1, 0.0)});
    inputs.fill(4, {Filling::Kind::integers, 1, 2});
  } else if (is_one_of(op,
                       "index_select gather scatter scatter_add scatter_reduce index_add "
                       "index_copy index_fill index_reduce")) {
    inputs.fill(2, below(inputs.size(0, inputs.integer(1))));
  } else if (is_one_of(op, "gather_backward index_select_backward")) {
    inputs.fill(3, below(inputs.size(1, inputs.integer(2))));
  } else if (op == "value_selecting_reduction_backward") {
    inputs.fill(2, below(inputs.size(3, inputs.integer(1))));
  } else if (is_one_of(op, "take put")) {
    inputs.fill(1, below(inputs.extent(0, 0, -1)));
  } else if (op == "take_along_dim") {
    inputs.fill(1, below(inputs.size(0, inputs.integer(2))));
  } else if (op == "one_hot") {
    inputs.fill(0, below(static_cast<double>(inputs.integer(1))));
  } else if (includes(op, "max_pool") && ends_with(op, "_backward")) {
    inputs.fill(starts_with(op, "adaptive") ? 2 : 7,
                below(inputs.extent(1, includes(op, "3d") ? -3 : -2, -1)));
  }
}

/// x[i, :, j] has a list with a tensor or None for each axis; a mask takes as many axes as it has.
void fill_subscripts(OpArguments& arguments) {
  const OpInputs inputs(arguments);
  std::int64_t axis = 0;
  for (auto& item : arguments[1].items) {
    OpInputs::fill(item, below(inputs.size(0, axis)));
    axis += item.tensor.dtype == "bool" ? static_cast<std::int64_t>(item.tensor.shape.size()) : 1;
  }
}

void fill_labels(const std::string& op, OpInputs& inputs) {
  const std::size_t scores = ends_with(op, "_backward") ? 1 : 0;
  if (starts_with(op, "nll_loss") || starts_with(op, "multi_margin_loss") ||
      op == "cross_entropy_loss") {
    inputs.fill(scores + 1, below(inputs.size(scores, inputs.shape(scores).size() > 1 ? 1 : 0)));
    inputs.fill(scores + 1, kProbability);
    inputs.fill(scores + 2, kPositive);
    inputs.fill(6, kPositive);  // a backward pass divides by the total weight
  } else if (includes(op, "ctc_loss")) {
    inputs.fill(scores, {Filling::Kind::uniform, -4, -3});
    inputs.fill(scores + 1, {Filling::Kind::integers, 1, std::max(inputs.size(scores, -1), 2.0)});
  }
}

void fill_domains(const std::string& op, OpInputs& inputs) {
  using Places = std::map<std::string, std::vector<std::size_t>>;
  static const Places probabilities = {
      {"acos asin atanh erfinv logit multinomial", {0}},
      {"bernoulli binary_cross_entropy", {0, 1}},
      {"binary_cross_entropy_backward", {1, 2}},
      {"binary_cross_entropy_with_logits kl_div quantile _softmax_backward_data sigmoid_backward",
       {1}}};
  static const Places positive = {
      {"log log2 log10 log1p sqrt rsqrt reciprocal pow lgamma digamma poisson _standard_gamma",
       {0}},
      {"div divide true_divide floor_divide remainder fmod normal xlogy", {1}},
      {"addcdiv", {2}},
      {"_fused_adam _fused_adamw", {3, 4, 5}},
      {"batch_norm instance_norm native_batch_norm cudnn_batch_norm _batch_norm_impl_index "
       "_native_batch_norm_legit "
       "_native_batch_norm_legit_no_training native_layer_norm_backward",
       {4}},
      {"native_group_norm_backward", {3}},
      {"native_batch_norm_backward cudnn_batch_norm_backward", {4, 6}}};
  for (const auto* places : {&probabilities, &positive}) {
    for (const auto& [names, indices] : *places) {
      if (!is_one_of(op, names)) continue;
      for (const auto index : indices)
        inputs.fill(index, places == &positive ? kPositive : kProbability);
    }
  }
}

}  // namespace

void choose_fillings(const std::string& op, OpArguments& arguments) {
  constexpr std::string_view kForEach = "_foreach_";
  std::string plain = op.substr(starts_with(op, kForEach) ? kForEach.size() : 0);
  if (ends_with(plain, "_") && !ends_with(plain, "__")) plain.pop_back();

  // Zero is the one integer that is valid as any index, so it is what an unknown op gets.
  const bool computes =
      is_one_of(plain,
                "div divide true_divide floor_divide remainder fmod sort argsort topk "
                "unique _unique2 unique_consecutive bincount isin cumsum");
  // Weights of unit size would saturate every gate.
  const double deviation = is_recurrent(plain) ? 0.05 : 1;
  for_each_tensor(arguments, [&](TensorForm& tensor) {
    if (tensor.filling.is_given) return;
    if (find_dtype(tensor.dtype)->is_floating) {
      tensor.filling = {Filling::Kind::normal, 0, deviation};
    } else {
      tensor.filling = tensor.dtype == "bool" ? below(2)
                       : computes             ? Filling{Filling::Kind::integers, 1, 100}
                                              : below(1);
    }
  });
  if (is_one_of(plain, "index index_put _index_put_impl") && arguments.size() > 1)
    fill_subscripts(arguments);
  OpInputs inputs(arguments);
  fill_indices(plain, inputs);
  fill_labels(plain, inputs);
  fill_domains(plain, inputs);
}

}  // namespace perfrepro
