#include "machine/memory.hpp"

#include <fcntl.h>
#include <malloc.h>

#include "machine/gpu.hpp"
#include "machine/host.hpp"
#include "support/descriptor.hpp"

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

double available_memory_bytes(const fs::path& root) {
  double bytes = number_field_of(root / "proc/meminfo", "MemAvailable") * 1024;
  Strings groups = {""};
  for (const auto& line : split(try_read_file(root / "proc/self/cgroup").value_or(""), '\n')) {
    if (!starts_with(line, "0::/") && !includes(line, ":memory:/")) continue;
    for (fs::path group = line.substr(line.find(":/") + 2); group.has_relative_path();
         group = group.parent_path()) {
      groups.push_back(group);
    }
  }
  // Version 2, then version 1. Cached files do not count as used: the kernel gives them up.
  for (const auto& [mount, limit, used] :
       {std::tuple("sys/fs/cgroup", "memory.max", "anon "),
        std::tuple("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ")}) {
    for (const auto& group : groups) {
      const fs::path folder = root / mount / group;
      if (const double most = number_field_of(folder / limit, ""); most > 0)
        bytes = std::min(bytes, most - number_field_of(folder / "memory.stat", used));
    }
  }
  return bytes;
}

bool leaves_room_for_another(Device device) {
  // A check in float64 takes twice the memory, and the other stack may need more than this one.
  constexpr double kTimesItsSize = 4;
  const double peak_bytes = number_field_of("/proc/self/status", "VmHWM") * 1024;
  return available_memory_bytes() > kTimesItsSize * peak_bytes &&
         (!device.is_gpu() || free_share_of_gpu_memory() > kTimesItsSize / (kTimesItsSize + 1));
}

}  // namespace perfrepro
