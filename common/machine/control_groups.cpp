#include "machine/control_groups.hpp"

#include <tuple>

#include "machine/host.hpp"

namespace perfrepro {
namespace {

/// This process's groups and those above them, of version 2 and of this controller of version 1.
Strings control_groups(const fs::path& root, const std::string& controller) {
  Strings groups = {""};
  for (const auto& line : split(try_read_file(root / "proc/self/cgroup").value_or(""), '\n')) {
    const Strings fields = split(line, ':');
    if (fields.size() < 3 || !(fields[1].empty() || contains(split(fields[1], ','), controller)))
      continue;
    for (fs::path group = line.substr(line.find(":/") + 2); group.has_relative_path();
         group = group.parent_path())
      groups.push_back(group);
  }
  return groups;
}

}  // namespace

double available_memory_bytes(const fs::path& root) {
  double bytes = number_field_of(root / "proc/meminfo", "MemAvailable") * 1024;
  // Version 2, then version 1. Cached files do not count as used: the kernel gives them up.
  for (const auto& [mount, limit, used] :
       {std::tuple("sys/fs/cgroup", "memory.max", "anon "),
        std::tuple("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ")}) {
    for (const auto& group : control_groups(root, "memory")) {
      const fs::path folder = root / mount / group;
      if (const double most = number_field_of(folder / limit, ""); most > 0)
        bytes = std::min(bytes, most - number_field_of(folder / "memory.stat", used));
    }
  }
  return bytes;
}

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> cores;
  const auto consider = [&](double quota, double period) {
    if (quota > 0 && period > 0) cores = std::min(quota / period, cores.value_or(quota / period));
  };
  for (const auto& group : control_groups(root, "cpu")) {
    const Strings both =
        split(try_read_file(root / "sys/fs/cgroup" / group / "cpu.max").value_or(""), ' ');
    if (both.size() == 2) consider(std::atof(both[0].c_str()), std::atof(both[1].c_str()));
    const fs::path old = root / "sys/fs/cgroup/cpu" / group;
    consider(number_field_of(old / "cpu.cfs_quota_us", ""),
             number_field_of(old / "cpu.cfs_period_us", ""));
  }
  return cores;
}

}  // namespace perfrepro
