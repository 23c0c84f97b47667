#include "matrix/install/gpu_fit.hpp"

#include <fmt/format.h>

namespace perfrepro {
namespace {

/// Kernels built for one card also run on later cards of the same major compute capability.
Version first_cuda_for(const Version& capability) {
  const int generation = capability.part(0);
  if (generation == 11) return Version("13.0");
  if (generation >= 10) return Version("12.8");
  if (generation == 9) return Version("11.8");
  if (generation == 8) return Version("11.0");
  return Version(generation == 7 ? "9.0" : "8.0");
}

Version oldest_capability_for(const Version& cuda) {
  if (cuda.part(0) >= 13) return Version("7.5");
  return Version(cuda.part(0) == 12 ? "5.0" : "3.5");
}

/// From the support matrix in PyTorch's release notes.
Version oldest_capability_for_wheel(const Version& torch, const Version& cuda) {
  if (cuda < Version("12.8")) return oldest_capability_for(cuda);
  const bool has_volta = torch.part(0) == 2 && torch.part(1) >= 8 && torch.part(1) <= 10;
  return Version(has_volta ? "7.0" : "7.5");
}

std::string card_text(const Gpu& gpu) {
  return fmt::format("the {} (compute capability {})", gpu.name, gpu.compute_capability.text());
}

}  // namespace

std::optional<std::string> why_cuda_cannot_run(const Version& cuda, const std::optional<Gpu>& gpu) {
  if (!gpu) return "this machine has no GPU that CUDA can use";
  if (cuda.empty()) return std::nullopt;
  const std::string card = card_text(*gpu);
  const Version first = first_cuda_for(gpu->compute_capability);
  if (cuda < first && !cuda.covers(first)) {
    return fmt::format("{} is too new for CUDA {}: it needs {} or later", card, cuda.text(),
                       first.text());
  }
  if (gpu->compute_capability < oldest_capability_for(cuda)) {
    return fmt::format("{} is too old for CUDA {}", card, cuda.text());
  }
  // From CUDA 11 on, a driver runs every later minor release of its own major one.
  const std::size_t parts = cuda.part(0) >= 11 ? 1 : 2;
  if (gpu->driver_cuda.first_parts(parts) < cuda.first_parts(parts)) {
    return fmt::format("the driver is too old for CUDA {}: it runs up to {}", cuda.text(),
                       gpu->driver_cuda.text());
  }
  return std::nullopt;
}

std::optional<std::string> why_wheel_cannot_run(const Version& torch, const Version& cuda,
                                                const std::optional<Gpu>& gpu) {
  if (auto reason = why_cuda_cannot_run(cuda, gpu); reason || cuda.empty() || !gpu) return reason;
  const Version oldest = oldest_capability_for_wheel(torch, cuda);
  if (!(gpu->compute_capability < oldest)) return std::nullopt;
  return fmt::format("{} is too old for the wheel of torch {} for CUDA {}, which needs {} or later",
                     card_text(*gpu), torch.text(), cuda.text(), oldest.text());
}

std::optional<std::string> why_package_cannot_run(const Package& torch,
                                                  const std::optional<Gpu>& gpu) {
  return torch.source == PackageSource::pip
             ? why_wheel_cannot_run(Version(torch.version), Version(torch.cuda), gpu)
             : why_cuda_cannot_run(Version(torch.cuda), gpu);
}

std::optional<std::string> why_stack_cannot_run(const StackSpec& spec,
                                                const std::optional<Gpu>& gpu) {
  const Version torch(spec.value("torch"));
  const Version cuda(spec.value("cuda"));
  // "torch=2" does not tell which wheel it will be.
  const bool is_known_wheel = spec.source() == PackageSource::pip && includes(torch.text(), ".");
  auto reason =
      is_known_wheel ? why_wheel_cannot_run(torch, cuda, gpu) : why_cuda_cannot_run(cuda, gpu);
  if (reason || !gpu) return reason;
  const Version cudnn(spec.value("cudnn"));
  if (cudnn < Version("9.11") || !(gpu->compute_capability < Version("7.5"))) return std::nullopt;
  return fmt::format("{} is too old for cuDNN {}, which needs 7.5 or later", card_text(*gpu),
                     cudnn.text());
}

}  // namespace perfrepro
