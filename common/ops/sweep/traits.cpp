#include "ops/sweep/traits.hpp"

#include "ops/trace/dtypes.hpp"

namespace perfrepro {
namespace {

std::string layout_trait(const TensorForm& tensor) {
  if (tensor.strides.empty()) return {};
  if (contains(tensor.strides, 0)) return "a broadcast input";
  if (static_cast<double>(storage_size(tensor)) != elements_in(tensor.shape))
    return "a sliced input";
  return tensor.shape.size() >= 4 && tensor.strides[1] == 1 ? "a channels-last input"
                                                            : "a transposed input";
}

std::string values_trait(const TensorForm& tensor) {
  constexpr double kRepeats = 100;
  const Filling& filling = tensor.filling;
  if (!filling.is_given) return {};
  if (filling.kind == Filling::Kind::offsets) return "sorted values";
  const bool repeats = filling.kind == Filling::Kind::integers &&
                       (filling.high - filling.low) * kRepeats < elements_in(tensor.shape);
  return repeats ? "few distinct values" : "";
}

}  // namespace

Strings traits_of(const ReplayOp& op) {
  constexpr double kMostTiny = 4096;
  constexpr double kFewestLarge = 500000;
  Strings traits;
  std::string first_dtype;
  double largest = 0;
  std::size_t place = 0;
  for_each_tensor(op.arguments, [&](const TensorForm& tensor) {
    if (++place == 1) first_dtype = tensor.dtype;
    add_once(traits, tensor.dtype + (tensor.dtype == first_dtype ? "" : " as a later argument"));
    // Integers have few distinct values anyway, which must not be blamed for what their type does.
    if (place == 1 && !find_dtype(tensor.dtype)->is_floating && tensor.dtype != "bool")
      traits.emplace_back("an integer dtype");
    add_once(traits, layout_trait(tensor));
    add_once(traits, values_trait(tensor));
    if (op.is_backward && tensor.requires_grad && place <= 2)
      traits.emplace_back(place == 1 ? "the first input's gradient"
                                     : "the second input's gradient");
    largest = std::max(largest, elements_in(tensor.shape));
  });
  if (largest > 0) {
    traits.emplace_back(largest <= kMostTiny      ? "tiny inputs"
                        : largest >= kFewestLarge ? "large inputs"
                                                  : "cache-sized inputs");
  }
  traits.erase(std::remove(traits.begin(), traits.end(), ""), traits.end());
  return traits;
}

}  // namespace perfrepro
