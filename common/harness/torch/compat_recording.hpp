#pragma once

/// How releases from 1.7 on differ in observing ops.

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>
#include <ATen/record_function.h>

namespace perfrepro::compat {

inline const char* op_name(const at::RecordFunction& op) {
#if PERFREPRO_TORCH_VERSION >= 111
  return op.name();
#else
  return op.name().str();
#endif
}

/// The names of the last arguments, which Python takes only by name. Before 2.0 it takes all in
/// order.
inline std::vector<std::string> op_keywords([[maybe_unused]] const at::RecordFunction& op) {
  std::vector<std::string> names;
#if PERFREPRO_TORCH_VERSION >= 200
  if (const auto schema = op.operator_schema()) {
    for (const auto& argument : schema->arguments()) {
      if (argument.kwarg_only()) names.push_back(argument.name());
    }
  }
#endif
  return names;
}

template <void (*OnBegin)(const at::RecordFunction&), void (*OnEnd)(const at::RecordFunction&)>
at::CallbackHandle observe_ops() {
#if PERFREPRO_TORCH_VERSION >= 108
  at::RecordFunctionCallback callback(
      [](const at::RecordFunction& op) {
        OnBegin(op);
        return std::unique_ptr<at::ObserverContext>();
      },
      [](const at::RecordFunction& op, at::ObserverContext* /*unused*/) { OnEnd(op); });
#else
  using Observer = std::function<void(const at::RecordFunction&)>;
  at::RecordFunctionCallback callback{Observer(OnBegin), Observer(OnEnd)};
#endif
  at::enableRecordFunction(true);
  return at::addThreadLocalCallback(callback.needsInputs(true));
}

}  // namespace perfrepro::compat
