#include "measure/options.hpp"

#include <random>

#include "machine/gpu_monitor.hpp"
#include "machine/host.hpp"
#include "support/clock.hpp"
#include "support/queue.hpp"

namespace perfrepro {
namespace {

MeasuredPeaks peaks_of_cpu(const Environment& loaded) {
  const CpuMonitor monitor;
  const Peaks peaks = measure_cpu_peaks(std::stoi(loaded.fact(Fact::threads)));
  return {peaks, !monitor.disturbances().empty()};
}

MeasuredPeaks peaks_of_gpu(Device device, const Gpu& gpu) {
  const GpuMonitor monitor(gpu);
  const Peaks peaks = measure_gpu_peaks(device.gpu);
  return {peaks, contains(monitor.disturbances(/*own_processes=*/0), kGpuWasShared)};
}

}  // namespace

Testbed real_testbed(Device device, const std::optional<Gpu>& gpu, int workers) {
  constexpr int kMostWorkers = 16;
  const bool on_gpu = device.is_gpu() && gpu;
  const std::string name = on_gpu ? "gpu-" + slugify(gpu->bus_id) : "cpu";
  Testbed testbed;
  testbed.now = [since = Stopwatch()] { return since.seconds(); };
  testbed.take_device = [=] {
    return std::make_shared<Ticket>(name, "", on_gpu ? "timing on this GPU" : "timing on the CPU");
  };
  testbed.take_quiet = [=] {
    return std::make_shared<ActivityTicket>(on_gpu ? Activity::timing_on_gpu
                                                   : Activity::timing_on_cpu);
  };
  // Workers load side by side, one a core. Two that take turns need only one core between them.
  testbed.most_workers = on_gpu && gpu->exclusive ? 1 : std::clamp(usable_cores(), 2, kMostWorkers);
  if (workers > 0) testbed.most_workers = std::min(testbed.most_workers, workers);
  testbed.seed = std::random_device{}();
  testbed.measure_peaks = [=](const Environment& loaded) {
    return on_gpu ? peaks_of_gpu(device, *gpu) : peaks_of_cpu(loaded);
  };
  return testbed;
}

}  // namespace perfrepro
