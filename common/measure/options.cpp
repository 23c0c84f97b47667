#include "measure/options.hpp"

#include <random>

#include "machine/host.hpp"
#include "support/clock.hpp"
#include "support/queue.hpp"

namespace perfrepro {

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
  return testbed;
}

}  // namespace perfrepro
