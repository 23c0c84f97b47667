#include "machine/gpu.hpp"

#include <fmt/format.h>

#include <array>

#include "machine/cuda_driver.hpp"
#include "machine/nvidia_abi.hpp"
#include "support/units.hpp"

namespace perfrepro {

std::optional<Gpu> find_gpu(int index) {
  const auto device = device_handle(index);
  if (!device) return std::nullopt;
  const auto& cuda = cuda_driver();
  const auto attribute = [&](int which) {
    int value = 0;
    cuda.call("cuDeviceGetAttribute", &value, which, *device);
    return value;
  };
  const auto text = [&](const char* function) {
    std::array<char, 256> letters{};
    cuda.call(function, letters.data(), static_cast<int>(letters.size()) - 1, *device);
    return std::string(letters.data());
  };
  int driver = 0;
  std::size_t bytes = 0;
  cuda.call("cuDriverGetVersion", &driver);
  cuda.call("cuDeviceTotalMem_v2", &bytes, *device);
  return Gpu{text("cuDeviceGetName"),
             text("cuDeviceGetPCIBusId"),
             Version(fmt::format("{}.{}", attribute(nvidia::kAttributeCapabilityMajor),
                                 attribute(nvidia::kAttributeCapabilityMinor))),
             Version(cuda_version_text(driver)),
             static_cast<double>(bytes) / kBytesPerMebibyte,
             attribute(nvidia::kAttributeComputeMode) != 0};
}

MemoryUse gpu_memory_bytes() {
  std::size_t unused = 0;
  std::size_t total = 0;
  if (cuda_driver().call("cuMemGetInfo_v2", &unused, &total) != 0) return {1, 0};
  return {static_cast<double>(total - unused), static_cast<double>(unused)};
}

std::string cuda_version_text(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

std::string cudnn_version_text(std::size_t number) {
  const std::size_t per_major = number >= 90000 ? 10000 : 1000;
  return fmt::format("{}.{}.{}", number / per_major, number % per_major / 100, number % 100);
}

GpuContext::GpuContext(int index) {
  const auto device = device_handle(index);
  if (!device) throw CannotMeasure(fmt::format("the CUDA driver has no GPU {}", index));
  void* context = nullptr;
  const auto& cuda = cuda_driver();
  require_cuda_success(cuda.call("cuDevicePrimaryCtxRetain", &context, *device), "opening the GPU");
  require_cuda_success(cuda.call("cuCtxSetCurrent", context), "opening the GPU");
  synchronize_ = cuda.find<int()>("cuCtxSynchronize");
}

void GpuContext::synchronize() const { require_cuda_success(synchronize_(), "running kernels"); }

}  // namespace perfrepro
