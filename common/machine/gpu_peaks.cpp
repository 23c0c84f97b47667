#include <cstdint>
#include <functional>
#include <memory>

#include "machine/cuda_driver.hpp"
#include "machine/gpu.hpp"
#include "machine/nvidia_abi.hpp"
#include "machine/peak_kernels.hpp"
#include "machine/peaks.hpp"
#include "support/clock.hpp"
#include "support/statistics.hpp"

namespace perfrepro {
namespace {

template <class... Arguments>
void call_driver(const char* function, Arguments... arguments) {
  require_cuda_success(cuda_driver().call(function, arguments...), "measuring the GPU's peaks");
}

/// A context of its own, which takes all its memory and modules with it when it ends.
class PeakMeter {
 public:
  explicit PeakMeter(int device) {
    call_driver("cuDeviceGetAttribute", &processors_, nvidia::kAttributeProcessors, device);
    void* context = nullptr;
    call_driver("cuCtxCreate_v2", &context, 0U, device);
    context_.reset(context, [](void* made) { cuda_driver().call("cuCtxDestroy_v2", made); });
    // Several times any cache, if there is room.
    constexpr double kMostBytes = 512 << 20;
    half_bytes_ = static_cast<std::size_t>(std::min(kMostBytes, gpu_memory_bytes().free / 4));
    half_bytes_ -= half_bytes_ % 4096;
    call_driver("cuMemAlloc_v2", &memory_, 2 * half_bytes_);
  }

  double flops_per_second(const PeakKernel& kernel) {
    constexpr unsigned kBlocksOfAProcessor = 8;
    const unsigned blocks = processors_ * kBlocksOfAProcessor;
    void* function = load(kernel);
    return kernel.flops * blocks * kPeakBlockThreads *
           best_rate([&](unsigned loops) { launch(function, blocks, loops); });
  }

  [[nodiscard]] double bytes_per_second() const {
    return 2.0 * static_cast<double>(half_bytes_) * best_rate([&](unsigned copies) {
             for (unsigned copy = 0; copy < copies; ++copy)
               call_driver("cuMemcpyDtoD_v2", memory_ + half_bytes_, memory_, half_bytes_);
           });
  }

  void measure_launches(const PeakKernel& kernel, Peaks& peaks) {
    constexpr int kWaits = 200;
    void* function = load(kernel);
    peaks.launch_ms = 1e3 / best_rate([&](unsigned launches) {
                        for (unsigned made = 0; made < launches; ++made) launch(function, 1, 1);
                      });
    Numbers waits;
    for (int wait = 0; wait < kWaits; ++wait)
      waits.push_back(1e3 * seconds_of([&](unsigned loops) { launch(function, 1, loops); }, 1));
    peaks.synchronize_ms = std::max(0.0, median(waits) - peaks.launch_ms);
  }

 private:
  using Repeat = std::function<void(unsigned count)>;

  static double seconds_of(const Repeat& repeat, unsigned count) {
    const Stopwatch clock;
    repeat(count);
    call_driver("cuCtxSynchronize");
    return clock.seconds();
  }

  /// Repeats a second. The best of several, since an idle card takes a while to raise its clocks.
  static double best_rate(const Repeat& repeat) {
    constexpr double kShortestSeconds = 0.004;
    constexpr double kSecondsInAll = 0.1;
    constexpr unsigned kMostRepeats = 1U << 24U;
    unsigned count = 1;
    double best = 0;
    for (const Stopwatch clock; best == 0 || clock.seconds() < kSecondsInAll;) {
      const double seconds = seconds_of(repeat, count);
      if (seconds < kShortestSeconds && count < kMostRepeats) {
        count *= 2;
      } else {
        best = std::max(best, count / seconds);
      }
    }
    return best;
  }

  void* load(const PeakKernel& kernel) {
    void* module = nullptr;
    void* function = nullptr;
    call_driver("cuModuleLoadData", &module, kernel.ptx.c_str());
    call_driver("cuModuleGetFunction", &function, module, "spin");
    seconds_of([&](unsigned loops) { launch(function, 1, loops); }, 1);
    return function;
  }

  void launch(void* function, unsigned blocks, unsigned loops) {
    std::array<void*, 2> parameters = {&loops, &memory_};
    call_driver("cuLaunchKernel", function, blocks, 1U, 1U, kPeakBlockThreads, 1U, 1U, 0U,
                static_cast<void*>(nullptr), parameters.data(), static_cast<void**>(nullptr));
  }

  std::shared_ptr<void> context_;
  int processors_ = 0;
  std::size_t half_bytes_ = 0;
  std::uint64_t memory_ = 0;
};

}  // namespace

Peaks measure_gpu_peaks(int index) {
  const auto gpu = find_gpu(index);
  if (!gpu) throw CannotMeasure("the CUDA driver has no GPU " + std::to_string(index));
  PeakMeter meter(device_handle(index).value());
  const std::vector<PeakKernel> kernels = peak_kernels(gpu->compute_capability);
  Peaks peaks;
  ByPrecision& flops = peaks.flops_per_second;
  for (const auto& kernel : kernels) flops[kernel.precision] = meter.flops_per_second(kernel);
  // It came with TF32, and every card runs it at float16's rate.
  if (flops.count("tf32") > 0) flops["bfloat16"] = flops.at("float16");
  peaks.bytes_per_second = meter.bytes_per_second();
  meter.measure_launches(kernels.front(), peaks);
  return peaks;
}

}  // namespace perfrepro
