#include "../../model/settings_table.hpp"
#include "compat_internal.hpp"
#include "perfrepro/detail/backend.hpp"

#if !PERFREPRO_TORCH_AT_LEAST(1, 5)
#include <torch/csrc/autograd/variable.h>
#endif
#if PERFREPRO_TORCH_AT_LEAST(1, 4)
#include <torch/csrc/autograd/autograd.h>
#endif

// From 2.9 the allocator can be reached without CUDA's headers, which wheels do not ship whole.
#if PERFREPRO_TORCH_AT_LEAST(2, 9)
#include <c10/core/CachingDeviceAllocator.h>
#elif PERFREPRO_HAS_CUDA_ALLOCATOR
#include <c10/cuda/CUDACachingAllocator.h>
#endif

namespace perfrepro {

#if PERFREPRO_TORCH_AT_LEAST(1, 4)

Tensors gradients(const at::Tensor& output, const Tensors& inputs, const at::Tensor& upstream) {
  return torch::autograd::grad({output}, inputs, {upstream}, /*retain_graph=*/true);
}

Tensors gradients(const at::Tensor& loss, const Tensors& inputs) {
  return torch::autograd::grad({loss}, inputs);
}

#else

Tensors gradients(const at::Tensor& /*loss*/, const Tensors& /*inputs*/) {
  throw detail::Skipped("perfrepro::gradients needs LibTorch 1.4");
}

Tensors gradients(const at::Tensor& output, const Tensors& inputs, const at::Tensor& /*upstream*/) {
  return gradients(output, inputs);
}

#endif

void scale_and_add(const Tensors& targets, double scale, const Tensors& addends, double factor) {
#if PERFREPRO_TORCH_AT_LEAST(2, 0)
  if (targets.at(0).is_cuda()) {
    if (scale != 1) at::_foreach_mul_(targets, scale);
    at::_foreach_add_(targets, addends, factor);
    return;
  }
#endif
  for (std::size_t index = 0; index < targets.size(); ++index) {
    // NOLINTNEXTLINE(performance-*): in old releases a const tensor cannot be changed in place
    at::Tensor target = targets[index];
    if (scale != 1) target.mul_(scale);
    target.add_(addends.at(index), factor);
  }
}

namespace compat {
namespace {

Switch on_off(const char* key, const std::function<bool(at::Context&)>& get,
              void (at::Context::*set)(bool)) {
  return {key, [get] { return get(at::globalContext()) ? "on" : "off"; },
          [set](const std::string& value) { (at::globalContext().*set)(value == "on"); }};
}

#if PERFREPRO_TORCH_AT_LEAST(2, 0)
std::vector<Switch> attention_back_ends() {
  using at::Context;
  return {
    on_off("flash", &Context::userEnabledFlashSDP, &Context::setSDPUseFlash),
        on_off("efficient", &Context::userEnabledMemEfficientSDP, &Context::setSDPUseMemEfficient),
        on_off("math", &Context::userEnabledMathSDP, &Context::setSDPUseMath),
#if PERFREPRO_TORCH_AT_LEAST(2, 3)
        on_off("cudnn", &Context::userEnabledCuDNNSDP, &Context::setSDPUseCuDNN),
#endif
  };
}

Switch attention_switch() {
  const auto back_ends = attention_back_ends();
  std::vector<std::string> defaults;
  defaults.reserve(back_ends.size());
  for (const auto& back_end : back_ends) defaults.push_back(back_end.get());
  const auto get = [back_ends] {
    std::vector<std::string> enabled;
    for (const auto& back_end : back_ends) {
      if (back_end.get() == "on") enabled.push_back(back_end.key);
    }
    return enabled.size() == 1 ? enabled.front() : "auto";
  };
  const auto set = [back_ends, defaults](const std::string& chosen) {
    if (chosen == "cudnn" && back_ends.back().key != "cudnn") {
      throw detail::Skipped("sdpa=cudnn needs LibTorch 2.3");
    }
    for (std::size_t index = 0; index < back_ends.size(); ++index) {
      const char* alone = back_ends[index].key == chosen ? "on" : "off";
      back_ends[index].set(chosen == "auto" ? defaults[index] : alone);
    }
  };
  return {"sdpa", get, set};
}
#endif

#if PERFREPRO_TORCH_AT_LEAST(2, 10)
/// The old switch alone leaves TF32 on if the newer interface chose it for all ops.
Switch tf32_switch(const char* key, const std::vector<at::Float32Op>& ops,
                   void (at::Context::*set)(bool)) {
  constexpr auto kCuda = at::Float32Backend::CUDA;
  const auto is_on = [](at::Float32Op op) {
    return at::globalContext().float32Precision(kCuda, op) == at::Float32Precision::TF32;
  };
  return {key, [=] { return is_on(ops.front()) ? "on" : "off"; },
          [=](const std::string& value) {
            (at::globalContext().*set)(value == "on");
            for (const at::Float32Op op : ops) {
              if (value == "off" && is_on(op))
                at::globalContext().setFloat32Precision(kCuda, op, at::Float32Precision::IEEE);
            }
          }};
}
#endif

#if !PERFREPRO_TORCH_AT_LEAST(2, 0)
/// A switch from a later release: only what this release always does can be asked for.
Switch fixed_at(const std::string& key) {
  const SettingInfo& info = *std::find_if(kSettings.begin(), kSettings.end(),
                                          [&](const auto& setting) { return setting.key == key; });
  const std::string only = info.earlier_value;
  const std::string since = info.since;
  return {key, [only] { return only; },
          [=](const std::string& value) {
            if (value != only)
              throw detail::Skipped(key + "=" + value + " needs LibTorch " + since);
          }};
}
#endif

}  // namespace

at::Tensor empty(at::IntArrayRef sizes, at::ScalarType type) {
  at::Tensor tensor = at::empty(sizes, at::TensorOptions().dtype(type));
#if PERFREPRO_TORCH_AT_LEAST(1, 5)
  return tensor;
#else
  return torch::autograd::make_variable(tensor);
#endif
}

at::Tensor channels_last([[maybe_unused]] const at::Tensor& tensor) {
#if PERFREPRO_TORCH_AT_LEAST(1, 5)
  if (tensor.dim() == 4) return tensor.contiguous(at::MemoryFormat::ChannelsLast);
  if (tensor.dim() == 5) return tensor.contiguous(at::MemoryFormat::ChannelsLast3d);
  return tensor;
#else
  throw detail::Skipped("channels_last=on needs LibTorch 1.5");
#endif
}

const std::vector<Switch>& switches() {
  using at::Context;
  static const std::vector<Switch> all = {
    on_off("cudnn.enabled", &Context::userEnabledCuDNN, &Context::setUserEnabledCuDNN),
    on_off("cudnn.benchmark", &Context::benchmarkCuDNN, &Context::setBenchmarkCuDNN),
    on_off("cudnn.deterministic", &Context::deterministicCuDNN, &Context::setDeterministicCuDNN),
#if PERFREPRO_TORCH_AT_LEAST(1, 3)
    on_off("onednn.enabled", &Context::userEnabledMkldnn, &Context::setUserEnabledMkldnn),
#else
    fixed_at("onednn.enabled"),
#endif
#if PERFREPRO_TORCH_AT_LEAST(2, 10)
    tf32_switch("cudnn.tf32", {at::Float32Op::CONV, at::Float32Op::RNN},
                &Context::setAllowTF32CuDNN),
    tf32_switch("matmul.tf32", {at::Float32Op::MATMUL}, &Context::setAllowTF32CuBLAS),
#elif PERFREPRO_TORCH_AT_LEAST(1, 7)
    on_off(
        "cudnn.tf32", [](Context& context) { return context.allowTF32CuDNN(); },
        &Context::setAllowTF32CuDNN),
    on_off("matmul.tf32", &Context::allowTF32CuBLAS, &Context::setAllowTF32CuBLAS),
#else
    fixed_at("cudnn.tf32"),
    fixed_at("matmul.tf32"),
#endif
#if PERFREPRO_TORCH_AT_LEAST(2, 0)
    attention_switch(),
#else
    fixed_at("sdpa"),
#endif
  };
  return all;
}

#if PERFREPRO_TORCH_AT_LEAST(2, 9) || PERFREPRO_HAS_CUDA_ALLOCATOR

std::optional<GpuMemory> gpu_memory(int gpu) {
  const auto index = static_cast<c10::DeviceIndex>(gpu);
#if PERFREPRO_TORCH_AT_LEAST(2, 9)
  const auto stats = c10::getDeviceAllocator(at::kCUDA)->getDeviceStats(index);
#else
  const auto stats = c10::cuda::CUDACachingAllocator::getDeviceStats(index);
#endif
  const auto& all_pools = stats.allocated_bytes[0];
  return GpuMemory{static_cast<double>(all_pools.current), static_cast<double>(all_pools.peak)};
}

void reset_gpu_memory_peak(int gpu) {
  const auto index = static_cast<c10::DeviceIndex>(gpu);
#if PERFREPRO_TORCH_AT_LEAST(2, 9)
  c10::getDeviceAllocator(at::kCUDA)->resetPeakStats(index);
#else
  c10::cuda::CUDACachingAllocator::resetPeakStats(index);
#endif
}

#else

std::optional<GpuMemory> gpu_memory(int /*gpu*/) { return std::nullopt; }
void reset_gpu_memory_peak(int /*gpu*/) {}

#endif

}  // namespace compat
}  // namespace perfrepro
