#pragma once

#include "../torch/compat_internal.hpp"
#include "../torch/trial.hpp"
#include "overloads.hpp"

/// Makes the arguments of a replayed op. They have the same values on every stack.
namespace perfrepro::replay {

inline at::ScalarType scalar_type_named(const std::string& name) {
  for (int index = 0; index < static_cast<int>(at::ScalarType::Undefined); ++index) {
    if (name == c10::toString(static_cast<at::ScalarType>(index)))
      return static_cast<at::ScalarType>(index);
  }
  Test::skip("this stack lacks the dtype " + name);
}

inline at::Tensor make_values(const Filling& filling, std::int64_t count, detail::Random& random) {
  if (filling.kind != Filling::Kind::integers && filling.kind != Filling::Kind::offsets) {
    at::Tensor values = compat::empty({count}, at::kFloat);
    if (filling.kind == Filling::Kind::uniform) {
      random.fill_uniform(values.data_ptr<float>(), count, filling.low, filling.high);
    } else {
      random.fill_normal(values.data_ptr<float>(), count,
                         filling.kind == Filling::Kind::normal ? filling.high : 1);
    }
    return values;
  }
  at::Tensor values = compat::empty({count}, at::kLong);
  auto* elements = values.data_ptr<std::int64_t>();
  const auto low = static_cast<std::int64_t>(filling.low);
  const auto high = static_cast<std::int64_t>(filling.high);
  random.fill_integers(elements, count, std::max<std::int64_t>(high - low, 1));
  for (std::int64_t index = 0; index < count; ++index) {
    const double way =
        static_cast<double>(index) / static_cast<double>(std::max<std::int64_t>(count - 1, 1));
    elements[index] = filling.kind == Filling::Kind::offsets
                          ? static_cast<std::int64_t>(way * filling.high)
                          : elements[index] + low;
  }
  return values;
}

inline at::Tensor make_tensor(const TensorForm& form, detail::Trial& trial) {
  // A larger tensor repeats this many values, which is far quicker. It is prime, so rows differ.
  constexpr std::int64_t kMostDrawn = 262147;
  at::ScalarType type = scalar_type_named(form.dtype);
  if (type == at::kFloat) type = trial.settings.dtype();
  const std::int64_t size = storage_size(form);
  const std::int64_t drawn =
      form.filling.kind == Filling::Kind::offsets ? size : std::min(size, kMostDrawn);
  at::Tensor storage = make_values(form.filling, drawn, trial.random)
                           .to(form.on_host ? at::kCPU : trial.device, type);
  if (drawn < size) storage = storage.repeat({(size + drawn - 1) / drawn}).narrow(0, 0, size);
  if (form.pinned && trial.device.is_cuda() && form.on_host) storage = storage.pin_memory();
  at::Tensor tensor = form.strides.empty() ? storage.view(form.shape)
                                           : storage.as_strided(form.shape, form.strides);
  if (form.filling.kind == Filling::Kind::diagonal)
    tensor.diagonal(0, -2, -1).add_(form.filling.high);
  if (trial.settings.channels_last()) tensor = compat::channels_last(tensor);
  return form.requires_grad ? tensor.detach().set_requires_grad(true) : tensor;
}

inline c10::IValue make_argument(const Argument& argument, const ParameterType& type,
                                 detail::Trial& trial);

inline c10::IValue make_list(const Argument& argument, const ParameterType& type,
                             detail::Trial& trial) {
  c10::TypePtr element = c10::NumberType::get();
  if (type.element == "Tensor") element = c10::TensorType::get();
  if (type.element == "int") element = c10::IntType::get();
  if (type.element == "float") element = c10::FloatType::get();
  if (type.element == "bool") element = c10::BoolType::get();
  if (type.has_optional_items) element = c10::OptionalType::create(element);
  c10::impl::GenericList list(element);
  for (const auto& item : argument.items)
    list.push_back(make_argument(item, {type.element, type.has_optional_items}, trial));
  return list;
}

/// The argument must fit the type.
inline c10::IValue make_argument(const Argument& argument, const ParameterType& type,
                                 detail::Trial& trial) {
  switch (argument.kind) {
    case Argument::Kind::boolean:
      return argument.integer != 0;
    case Argument::Kind::integer:
      return type.element == "float" ? c10::IValue(static_cast<double>(argument.integer))
                                     : argument.integer;
    case Argument::Kind::real:
      return argument.real;
    case Argument::Kind::word:
      return argument.word;
    case Argument::Kind::tensor:
      return make_tensor(argument.tensor, trial);
    case Argument::Kind::list:
      return make_list(argument, type, trial);
    default:
      if (type.element == "Device") return trial.device;
      return type.is_optional ? c10::IValue() : c10::IValue(at::Tensor());
  }
}

}  // namespace perfrepro::replay
