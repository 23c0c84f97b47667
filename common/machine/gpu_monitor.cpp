#include "machine/gpu_monitor.hpp"

#include <array>
#include <utility>

namespace perfrepro {
namespace {

// NVML's clock event reasons. Idling and clocks that an administrator chose are no disturbance.
constexpr std::array<std::pair<unsigned long long, const char*>, 5> kThrottleReasons = {{
    {0x04, "its power limit"},
    {0x08, "a hardware slowdown"},
    {0x20, "its temperature"},
    {0x40, "its temperature"},
    {0x80, "its power supply"},
}};

}  // namespace

GpuMonitor::GpuMonitor(const Gpu& gpu) : nvml_("libnvidia-ml.so.1") {
  if (!nvml_.has("nvmlInit_v2") || nvml_.call("nvmlInit_v2") != 0 ||
      nvml_.call("nvmlDeviceGetHandleByPciBusId_v2", gpu.bus_id.c_str(), &device_) != 0) {
    device_ = nullptr;
  }
}

std::string GpuMonitor::driver_version() const {
  std::array<char, 96> text{};
  if (device_ != nullptr) {
    nvml_.call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size()));
  }
  return text.data();
}

Strings GpuMonitor::disturbances(unsigned own_processes) const {
  Strings signs;
  if (device_ == nullptr) return signs;

  unsigned long long reasons = 0;
  for (const char* function :
       {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}) {
    if (nvml_.has(function) && nvml_.call(function, device_, &reasons) == 0) break;
  }
  for (const auto& [bit, cause] : kThrottleReasons) {
    if ((reasons & bit) != 0) add_once(signs, std::string("the GPU was throttled by ") + cause);
  }

  // With no room given, NVML answers with the count alone. Its process ids are the host's, which
  // mean nothing inside a container, so the count is all that can be compared.
  unsigned processes = 0;
  for (const char* function :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses"}) {
    if (!nvml_.has(function)) continue;
    nvml_.call(function, device_, &processes, static_cast<void*>(nullptr));
    break;
  }
  if (processes > own_processes) signs.emplace_back(kGpuWasShared);
  return signs;
}

}  // namespace perfrepro
