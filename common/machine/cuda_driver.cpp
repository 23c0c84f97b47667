#include "machine/cuda_driver.hpp"

#include <fmt/format.h>

namespace perfrepro {

const SharedLibrary& cuda_driver() {
  static const SharedLibrary library("libcuda.so.1");
  return library;
}

void require_cuda_success(int status, const char* doing) {
  if (status == 0) return;
  const char* cause = "unknown error";
  cuda_driver().call("cuGetErrorString", status, &cause);
  throw CannotMeasure(fmt::format("CUDA failed while {}: {}", doing, cause));
}

std::optional<int> device_handle(int index) {
  int device = 0;
  const auto& cuda = cuda_driver();
  const bool found = cuda.has("cuInit") && cuda.call("cuInit", 0U) == 0 &&
                     cuda.call("cuDeviceGet", &device, index) == 0;
  return found ? std::optional(device) : std::nullopt;
}

}  // namespace perfrepro
