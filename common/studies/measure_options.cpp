#include "studies/measure_options.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "machine/host.hpp"

namespace perfrepro {

int most_workers(Device device, const std::optional<Gpu>& gpu) {
  constexpr int kMost = 16;
  constexpr double kGpuMebibytesEach = 5 * 1024;
  const int most = std::min(kMost, usable_cores());
  if (!device.is_gpu() || !gpu) return most;
  return gpu->exclusive
             ? 1
             : std::clamp(static_cast<int>(gpu->memory_mib / kGpuMebibytesEach), 1, most);
}

FileLock lock_device(Device device, const std::optional<Gpu>& gpu) {
  // Not in the cache, which the nodes of a cluster share.
  const std::string name = device.is_gpu() && gpu ? "gpu-" + slugify(gpu->bus_id) : "cpu";
  return {fs::temp_directory_path() / fmt::format("perfrepro-{}-{}.lock", getuid(), name),
          device.is_gpu() ? "timing on this GPU" : "timing on the CPU"};
}

bool Budget::allows(std::size_t rounds, std::size_t needed) const {
  constexpr double kDefaultSeconds = 120;
  if (rounds == 0 || (!seconds_ && rounds < needed)) return true;
  return spent_.seconds() < seconds_.value_or(kDefaultSeconds);
}

std::unique_ptr<WorkerProcess> start_worker(const Program& program, const Stack& stack,
                                            const MeasureOptions& options) {
  // --timeout is about cases; a first start from a slow disk may well take longer.
  constexpr double kShortestStartSeconds = 120;
  const Json setup = {{"device", stack.device.text()},
                      {"threads", options.threads},
                      {"settings", stack.spec.settings()}};
  return std::make_unique<WorkerProcess>(program.command, setup,
                                         std::max(options.timeout_seconds, kShortestStartSeconds));
}

}  // namespace perfrepro
