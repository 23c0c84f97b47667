#include "ops/replay/traced_calls.hpp"

#include <nlohmann/json.hpp>

#include "ops/replay/guard.hpp"
#include "ops/replay/op_knowledge.hpp"
#include "ops/trace/dtypes.hpp"

namespace perfrepro {

TracedCalls::TracedCalls(const Trace& trace) : trace_(trace) {
  for (const auto& work : trace.device) work_by_launcher_.emplace(work.launcher, work.name);
}

const std::optional<OpCall>& TracedCalls::recorded(const HostEvent& event) {
  auto [entry, is_new] = recorded_.try_emplace(event.details);
  if (is_new) entry->second = read_op_call(*event.details);
  return entry->second;
}

const std::string* TracedCalls::first_work(std::uint32_t index) const {
  for (auto inner = index; inner < trace_.host[index].end && !trace_.device.empty(); ++inner) {
    if (const auto work = work_by_launcher_.find(inner); work != work_by_launcher_.end())
      return work->second;
  }
  return nullptr;
}

/// The profiler gives no dtype for a list. A recurrent layer's must be its input's; otherwise it is
/// known if all the tensors in the ops inside have one dtype. Empty if it is not known.
std::string TracedCalls::dtype_of_lists(std::uint32_t index, const std::string& op) {
  Strings dtypes;
  for (auto inner = index; inner < trace_.host[index].end; ++inner) {
    const auto& call = recorded(trace_.host[inner]);
    if (!call || call->arguments.empty()) continue;
    if (is_recurrent(op)) return call->arguments[0].tensor.dtype;
    for_each_tensor(call->arguments, [&](const TensorForm& tensor) {
      if (!tensor.dtype.empty() && !tensor.shape.empty() && inner > index)
        add_once(dtypes, tensor.dtype);
    });
  }
  return dtypes.size() == 1 ? dtypes[0] : "";
}

/// That of the latest floating-point tensor that an op was given, or empty.
std::string TracedCalls::dtype_in_use_before(std::uint32_t index) {
  constexpr std::uint32_t kEventsBack = 200;
  std::string dtype;
  for (auto earlier = index; dtype.empty() && earlier > 0 && index - earlier < kEventsBack;) {
    const auto& call = recorded(trace_.host[--earlier]);
    if (!call) continue;
    for_each_tensor(call->arguments, [&](const TensorForm& tensor) {
      if (dtype.empty() && !tensor.dtype.empty() && !tensor.shape.empty() &&
          find_dtype(tensor.dtype)->is_floating)
        dtype = tensor.dtype;
    });
  }
  return dtype;
}

const TracedCall& TracedCalls::of(std::uint32_t index) {
  const HostEvent& event = trace_.host[index];
  const std::string op = aten_name(event);
  const std::string* work = first_work(index);
  const bool has_list = includes(*event.details, "TensorList");
  std::string list_dtype = has_list ? dtype_of_lists(index, op) : "";
  const bool is_guess = has_list && list_dtype.empty() && (op == "cat" || op == "stack");
  if (is_guess) list_dtype = dtype_in_use_before(index);
  auto [entry, is_new] =
      calls_.try_emplace({event.name, event.details, work, event.has_backward, list_dtype});
  if (is_new) {
    entry->second = complete(index, list_dtype, is_guess);
    learn_settings(index);
  }
  return entry->second;
}

TracedCall TracedCalls::complete(std::uint32_t index, const std::string& list_dtype,
                                 bool is_guess) {
  const HostEvent& event = trace_.host[index];
  const std::string op = aten_name(event);
  std::optional<OpCall> call = recorded(event);
  if (!call || !call->has_scalars) return {{}, {}, "its arguments were not recorded"};
  const std::string* work = first_work(index);
  if (!call->is_exact && work != nullptr) mark_host_tensors(op, *work, call->arguments);
  for_each_tensor(call->arguments, [&](TensorForm& tensor) {
    if (tensor.dtype.empty()) tensor.dtype = list_dtype;
    if (trace_.device.empty()) tensor.on_host = false;
    const bool is_float = !tensor.dtype.empty() && find_dtype(tensor.dtype)->is_floating;
    tensor.requires_grad = event.has_backward && depends_on_gradients(op) && is_float &&
                           (tensor.requires_grad || !call->is_exact);
  });
  // A mask that needed gradients would keep attention from its fused kernels.
  if (op == "scaled_dot_product_attention" && !call->is_exact && call->arguments.size() > 3)
    call->arguments[3].tensor.requires_grad = false;
  const std::string assumption =
      is_guess ? op + " joins tensors of " + list_dtype + ", as the op before it had"
               : assume_usual_mode(op, *call);
  auto reason = why_not_repeatable(op, *call);
  if (!reason) reason = why_refused(op, call->arguments);
  if (reason) return {{}, {}, *reason};
  lacked_strides_ = lacked_strides_ || !call->has_strides;
  std::string key = op;
  for (const auto& argument : call->arguments) key += " " + json_line(to_json(argument));
  return {std::move(call->arguments), key, {}, assumption};
}

void TracedCalls::learn_settings(std::uint32_t index) {
  if (trace_.device.empty()) return;
  // aten::_convolution is handed these four as its last arguments. Each with its default.
  constexpr std::array<std::pair<const char*, bool>, 4> kHanded = {{{"cudnn.benchmark", false},
                                                                    {"cudnn.deterministic", false},
                                                                    {"cudnn.enabled", true},
                                                                    {"cudnn.tf32", true}}};
  constexpr std::size_t kFirstHanded = 9;
  for (auto inner = index; inner < trace_.host[index].end; ++inner) {
    const HostEvent& event = trace_.host[inner];
    const std::string op = aten_name(event);
    if (op == "mm" || op == "addmm" || op == "bmm") {
      for (auto launch = inner; launch < event.end; ++launch) {
        const auto work = work_by_launcher_.find(launch);
        if (work != work_by_launcher_.end() && includes(*work->second, "tf32"))
          settings_["matmul.tf32"] = "on";
      }
    }
    if (op != "_convolution") continue;
    const auto& call = recorded(event);
    if (!call || call->arguments.size() != kFirstHanded + kHanded.size()) continue;
    for (std::size_t place = 0; place < kHanded.size(); ++place) {
      const Argument& flag = call->arguments[kFirstHanded + place];
      if (flag.kind == Argument::Kind::boolean && (flag.integer != 0) != kHanded.at(place).second)
        settings_[kHanded.at(place).first] = flag.integer != 0 ? "on" : "off";
    }
  }
}

}  // namespace perfrepro
