#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <future>
#include <thread>

#include "machine/host.hpp"
#include "machine/peaks.hpp"
#include "support/statistics.hpp"

namespace perfrepro {
namespace {

// The loops are in assembly, so that their speed depends on no compiler and no build type.
#if defined(__x86_64__)

/// Twelve sums that do not wait for each other keep two pipelines full.
#define PERFREPRO_SPIN(CLEAR, STEP, FINISH)                                                     \
  asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,15\n" CLEAR                                    \
               "\n.endr\n"                                                                      \
               "1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" STEP "\n.endr\ndec %0\njnz 1b\n" FINISH \
               : "+r"(loops)                                                                    \
               :                                                                                \
               : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",  \
                 "xmm9", "xmm10", "xmm11", "xmm15")

/// Returns the float32 operations that it did.
double spin_arithmetic(long loops) {
  const double steps = 12.0 * static_cast<double>(loops);
  if (__builtin_cpu_supports("avx512f")) {
    PERFREPRO_SPIN("vxorps %%xmm\\n,%%xmm\\n,%%xmm\\n", "vfmadd231ps %%zmm15,%%zmm15,%%zmm\\n",
                   "vzeroupper");
    return steps * 16 * 2;
  }
  if (__builtin_cpu_supports("fma")) {
    PERFREPRO_SPIN("vxorps %%xmm\\n,%%xmm\\n,%%xmm\\n", "vfmadd231ps %%ymm15,%%ymm15,%%ymm\\n",
                   "vzeroupper");
    return steps * 8 * 2;
  }
  PERFREPRO_SPIN("xorps %%xmm\\n,%%xmm\\n", "mulps %%xmm15,%%xmm\\n\naddps %%xmm15,%%xmm\\n", "");
  return steps * 4 * 2;
}

void spin_multiplications(long loops) {
  long value = 1;
  asm volatile("1: imul %1,%1\ndec %0\njnz 1b" : "+r"(loops), "+r"(value) : : "cc");
}

constexpr const char* kFeaturesField = "flags";
constexpr const char* kBfloat16Feature = "avx512_bf16";
constexpr const char* kFloat16Feature = "avx512_fp16";

#elif defined(__aarch64__)

double spin_arithmetic(long loops) {
  const double steps = 15.0 * static_cast<double>(loops);
  asm volatile(
      ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\nmovi v\\n\\().4s, #0\n.endr\n"
      "1:\n.irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
      "fmla v\\n\\().4s, v31.4s, v31.4s\n.endr\nsubs %0, %0, #1\nb.ne 1b"
      : "+r"(loops)
      :
      : "cc", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27",
        "v28", "v29", "v30", "v31");
  return steps * 4 * 2;
}

void spin_multiplications(long loops) {
  long value = 1;
  asm volatile("1: mul %1, %1, %1\nsubs %0, %0, #1\nb.ne 1b" : "+r"(loops), "+r"(value) : : "cc");
}

constexpr const char* kFeaturesField = "Features";
constexpr const char* kBfloat16Feature = "bf16";
constexpr const char* kFloat16Feature = "asimdhp";

#else
#error "the peaks of a CPU can be measured on x86-64 and AArch64 only"
#endif

/// Does the burst of this number, and returns how much that was.
using Burst = std::function<double(int thread, std::size_t burst)>;

/// The rate of all threads together. Each counts with its median burst, which is too short to be
/// interrupted, so another process that takes a core does not lower the rate.
double rate_of_threads(int threads, std::size_t bursts, const Burst& burst) {
  std::atomic<int> unready = threads;
  const auto rate_of_one = [&](int thread) {
    for (--unready; unready > 0;) std::this_thread::yield();
    Numbers rates;
    for (std::size_t index = 0; index < bursts; ++index) {
      const Stopwatch clock;
      const double amount = burst(thread, index);
      rates.push_back(amount / clock.seconds());
    }
    return median(rates);
  };
  std::vector<std::future<double>> running;
  running.reserve(threads);
  for (int thread = 0; thread < threads; ++thread)
    running.push_back(std::async(std::launch::async, rate_of_one, thread));
  double sum = 0;
  for (auto& rate : running) sum += rate.get();
  return sum;
}

/// Straight from the system, as a large tensor's is.
std::shared_ptr<char> unmapped_memory(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw CannotMeasure("there is too little memory to time a copy");
  return {static_cast<char*>(start), [bytes](char* mapped) { munmap(mapped, bytes); }};
}

void measure_memory(Peaks& peaks) {
  constexpr std::size_t kChunk = std::size_t{2} << 20U;
  constexpr std::size_t kChunksInAll = 192;
  constexpr std::size_t kCopies = 3;
  const std::size_t half = std::max<std::size_t>(2, kChunksInAll / 2 / peaks.threads);
  const auto memory = unmapped_memory(2 * half * kChunk * peaks.threads);
  const auto chunk = [&](int thread, std::size_t index) {
    return memory.get() + (2 * half * thread + index) * kChunk;
  };
  peaks.new_bytes_per_second =
      rate_of_threads(peaks.threads, 2 * half, [&](int thread, std::size_t index) {
        std::memset(chunk(thread, index), 1, kChunk);
        return static_cast<double>(kChunk);
      });
  peaks.bytes_per_second =
      rate_of_threads(peaks.threads, kCopies * half, [&](int thread, std::size_t index) {
        std::memcpy(chunk(thread, half + index % half), chunk(thread, index % half), kChunk);
        return 2.0 * kChunk;
      });
}

}  // namespace

Peaks measure_cpu_peaks(int threads) {
  constexpr long kLoops = 100'000;
  constexpr std::size_t kBursts = 300;
  // About 3,000 cycles, which is what LibTorch takes to dispatch a small op.
  constexpr double kMultiplicationsOfALaunch = 1000;
  Peaks peaks;
  peaks.threads = std::clamp(threads, 1, usable_cores());
  const double flops = rate_of_threads(
      peaks.threads, kBursts,
      [](int /*thread*/, std::size_t /*index*/) { return spin_arithmetic(kLoops); });
  peaks.flops_per_second = {{"float32", flops}, {"float64", flops / 2}};
  // Libraries differ too much in their use of these instructions for a faster rate to hold.
  const Strings features = split(field_of("/proc/cpuinfo", kFeaturesField), ' ');
  if (contains(features, kBfloat16Feature)) peaks.flops_per_second["bfloat16"] = flops;
  if (contains(features, kFloat16Feature)) peaks.flops_per_second["float16"] = flops;
  measure_memory(peaks);
  const double launches = rate_of_threads(1, kBursts, [](int /*thread*/, std::size_t /*index*/) {
    spin_multiplications(kLoops);
    return kLoops / kMultiplicationsOfALaunch;
  });
  peaks.launch_ms = 1e3 / launches;
  return peaks;
}

}  // namespace perfrepro
