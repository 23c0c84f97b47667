#include "machine/memory.hpp"

#include <fcntl.h>
#include <malloc.h>

#include "machine/control_groups.hpp"
#include "machine/host.hpp"
#include "support/descriptor.hpp"
#include "support/units.hpp"

namespace perfrepro {

long out_of_memory_kills() {
  return static_cast<long>(number_field_of("/proc/vmstat", "oom_kill"));
}

ResidentPeak::ResidentPeak() {
  malloc_trim(0);  // or memory that was freed and kept would be used again unseen
  const Descriptor marks(open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC));
  if (marks && marks.write_all("5")) start_kib_ = number_field_of("/proc/self/status", "VmRSS");
}

std::optional<double> ResidentPeak::mebibytes() const {
  if (!start_kib_) return std::nullopt;
  return std::max(0.0, number_field_of("/proc/self/status", "VmHWM") - *start_kib_) / 1024;
}

double private_memory_mebibytes() {
  std::vector<pid_t> processes = descendants(getpid());
  processes.push_back(getpid());
  double pages = 0;
  for (const pid_t process : processes) {
    const Strings counts =
        split(try_read_file(folder_of_process(process) / "statm").value_or("0 0 0"), ' ');
    if (counts.size() > 2) pages += std::stod(counts[1]) - std::stod(counts[2]);
  }
  return pages * static_cast<double>(getpagesize()) / kBytesPerMebibyte;
}

double proportional_mebibytes(const std::vector<pid_t>& processes) {
  const auto kibibytes = [](pid_t process) {
    return number_field_of(folder_of_process(process) / "smaps_rollup", "Pss_Anon");
  };
  return sum_of(processes, kibibytes) / 1024;
}

FootprintMeter::FootprintMeter(Device device) {
  if (device.is_gpu()) gpu_free_at_start_ = gpu_memory_bytes().free;
}

Footprint FootprintMeter::read() const {
  // The context was made before the first reading, and takes about this much.
  constexpr double kContextBytes = 768 * kBytesPerMebibyte;
  Footprint footprint;
  footprint.host = {number_field_of("/proc/self/status", "VmHWM") * 1024, available_memory_bytes()};
  if (!gpu_free_at_start_) return footprint;
  const double free = gpu_memory_bytes().free;
  footprint.gpu = {kContextBytes + std::max(0.0, *gpu_free_at_start_ - free), free};
  return footprint;
}

bool leaves_room_for_another(Device device) {
  // A check in float64 takes twice the memory, and the other stack may need more than this one.
  constexpr double kTimesItsSize = 4;
  const double peak_bytes = number_field_of("/proc/self/status", "VmHWM") * 1024;
  const MemoryUse gpu = device.is_gpu() ? gpu_memory_bytes() : MemoryUse{};
  return available_memory_bytes() > kTimesItsSize * peak_bytes &&
         gpu.free >= kTimesItsSize * gpu.used;
}

}  // namespace perfrepro
