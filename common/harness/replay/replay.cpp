// The one program that runs every replay file. Its cases are the ops of the plan that it is given.

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "../torch/torch_backend.hpp"
#include "inputs.hpp"
#include "overloads.hpp"

namespace perfrepro::replay {
namespace {

/// An output's size is not known beforehand. With this, one that is too large fails at once and
/// does not push the machine out of memory. CUDA maps far more than it uses, so it is for CPUs
/// alone.
void limit_host_memory() {
  const auto most = static_cast<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4 * 3);
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(RLIMIT_DATA, &limit);
}

/// Whether malloc gives freed memory back, so that the next call pays for its pages again, depends
/// on what the process did before. That would make one op's time depend on the others.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
}

/// "add(self, other, *, alpha)".
std::string signature_of(const PlannedOp& op, const c10::FunctionSchema& schema) {
  std::string text;
  for (const auto& parameter : schema.arguments()) {
    if (parameter.kwarg_only() && text.find('*') == std::string::npos) text += ", *";
    text += ", " + parameter.name();
  }
  return op.op + "(" + text.erase(0, 2) + ")";
}

Tensors tensors_among(const std::vector<c10::IValue>& values) {
  Tensors tensors;
  for (const auto& value : values) {
    if (value.isTensor()) tensors.push_back(value.toTensor());
    if (!value.isTensorList()) continue;
    for (const at::Tensor& tensor : value.toTensorVector()) tensors.push_back(tensor);
  }
  return tensors;
}

constexpr const char* kWhyUnchecked = "a replay has no data";

void measure_backward(const Tensors& arguments, const Tensors& outputs, Test& test,
                      detail::Trial& trial) {
  Tensors inputs;
  for (const auto& tensor : arguments) {
    if (tensor.defined() && tensor.requires_grad()) inputs.push_back(tensor);
  }
  if (outputs.empty() || !outputs[0].requires_grad()) Test::skip("its output has no gradient");
  const at::Tensor& output = outputs[0];
  at::Tensor upstream = at::empty_like(output.detach());
  upstream.copy_(make_tensor({c10::toString(output.scalar_type()), output.sizes().vec()}, trial));
  test.measure_unchecked([&] { return gradients(output, inputs, upstream); }, kWhyUnchecked);
}

void replay_op(const Plan& plan, const PlannedOp& op, Test& test, detail::Trial& trial) {
  for (std::size_t index = 0; index + 1 < op.settings.size(); index += 2)
    test.prefer(op.settings[index], op.settings[index + 1]);
  if (!test.on_gpu()) limit_host_memory();
  const c10::OperatorHandle overload = choose_overload(op);
  if (plan.is_of_a_sweep) test.remark(signature_of(op, overload.schema()));
  const auto& parameters = overload.schema().arguments();
  std::vector<c10::IValue> arguments;
  std::vector<c10::IValue> written;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const bool is_given = index < op.arguments.size();
    arguments.push_back(is_given
                            ? make_argument(op.arguments[index], type_of(parameters[index]), trial)
                            : *parameters[index].default_value());
    if (is_written(parameters[index])) written.push_back(arguments.back());
  }
  Tensors changing = tensors_among(written);
  const auto call = [&] {
    std::vector<c10::IValue> stack = arguments;
    c10::Dispatcher::singleton().callBoxed(overload, &stack);
    return stack.empty() ? changing : tensors_among(stack);
  };
  trial.describes_outputs = true;
  if (op.is_backward) return measure_backward(tensors_among(arguments), call(), test, trial);
  // Multiplied in place a thousand times, inputs would turn into denormals, which are slow.
  Tensors fresh;
  for (const auto& tensor : changing) fresh.push_back(tensor.defined() ? tensor.clone() : tensor);
  test.before_each_call([&] {
    for (std::size_t index = 0; index < changing.size(); ++index) {
      if (changing[index].defined() && changing[index].sizes() == fresh[index].sizes())
        changing[index].copy_(fresh[index]);
    }
  });
  test.measure_unchecked(call, kWhyUnchecked);
}

/// An op that this stack refuses is left out, unless it may have broken the process.
void replay_or_skip(const Plan& plan, const PlannedOp& op, Test& test, detail::Trial& trial) {
  try {
    replay_op(plan, op, test, trial);
  } catch (const c10::Error& error) {
    const std::string cause = error.what_without_backtrace();
    for (const char* grave :
         {"CUDA error", "memory", "CUDNN_STATUS_EXECUTION", "CUBLAS_STATUS_EXECUTION"}) {
      if (cause.find(grave) != std::string::npos &&
          cause.find("memory format") == std::string::npos)
        throw;
    }
    Test::skip("this stack refuses the call: " + cause.substr(0, cause.find('\n')));
  }
}

bool register_plan() {
  static Plan plan;
  const char* path = std::getenv(kPlanVariable);
  std::ifstream file(path == nullptr ? "" : path);
  if (!file) return false;
  PlanTransfer<std::istream>{file}(plan);
  if (plan.is_of_a_sweep) keep_freed_memory();
  detail::rename_repro(plan.name.c_str());
  for (const PlannedOp& op : plan.ops) {
    detail::add_case(op.name, [&op](Test& test, detail::Trial& trial) {
      replay_or_skip(plan, op, test, trial);
    });
  }
  return true;
}

[[maybe_unused]] const bool has_plan = register_plan();

}  // namespace
}  // namespace perfrepro::replay
