#include "machine/host.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <sstream>

#include "machine/background.hpp"
#include "machine/control_groups.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// Of this process and those that it has started, such as a case's other ranks.
double own_ticks() {
  constexpr std::size_t kUserTicks = 11;  // counted from the field after the program's name
  double ticks = 0;
  std::vector<pid_t> processes = descendants(getpid());
  processes.push_back(getpid());
  for (const pid_t process : processes) {
    const std::string status = try_read_file(folder_of_process(process) / "stat").value_or(")");
    const Strings fields = split(trim(status.substr(status.rfind(')') + 1)), ' ');
    // In user and in system mode, of itself and of the children that it has waited for.
    for (std::size_t field = kUserTicks; field < std::min(kUserTicks + 4, fields.size()); ++field)
      ticks += std::stod(fields[field]);
  }
  return ticks;
}

cpu_set_t allowed_cores() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

}  // namespace

std::string field_of(const fs::path& file, const std::string& key) {
  for (const auto& line : split(try_read_file(file).value_or(""), '\n')) {
    if (!starts_with(line, key)) continue;
    const auto start = line.find_first_not_of(" \t:=\"", key.size());
    if (start != std::string::npos) return line.substr(start, line.find('"', start) - start);
  }
  return {};
}

double number_field_of(const fs::path& file, const std::string& key) {
  return std::strtod(field_of(file, key).c_str(), nullptr);
}

std::string cpu_model() {
  if (auto model = field_of("/proc/cpuinfo", "model name"); !model.empty()) return model;
  return trim(machine_architecture() + " " + field_of("/proc/cpuinfo", "CPU part"));
}

std::string operating_system() {
  utsname system{};
  uname(&system);
  return field_of("/etc/os-release", "PRETTY_NAME") + ", kernel " +
         Version(system.release).release().text();
}

std::string machine_architecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

int usable_cores() {
  const cpu_set_t cores = allowed_cores();
  static const auto quota = cpu_quota();
  const int count = CPU_COUNT(&cores);
  return std::max(1, quota ? std::min(count, static_cast<int>(std::ceil(*quota))) : count);
}

int physical_cores() {
  const bool has_siblings = try_read_file("/sys/devices/system/cpu/smt/active") == "1\n";
  return std::max(1, usable_cores() / (has_siblings ? 2 : 1));
}

Strings mapped_libraries() {
  Strings libraries;
  for (const auto& line : split(try_read_file("/proc/self/maps").value_or(""), '\n')) {
    const auto start = line.find('/');
    if (start == std::string::npos) continue;
    const std::string name = line.substr(line.rfind('/'));
    if (ends_with(name, ".so") || includes(name, ".so.")) add_once(libraries, line.substr(start));
  }
  std::sort(libraries.begin(), libraries.end());
  return libraries;
}

SharedLibrary loaded_library(const std::string& name, const char* function) {
  const auto program = SharedLibrary::already_loaded();
  for (const auto& path : program.has(function) ? Strings{} : mapped_libraries()) {
    const std::string file = fs::path(path).filename();
    if (starts_with(file, "lib" + name + ".") || starts_with(file, "lib" + name + "-"))
      return SharedLibrary(path);
  }
  return program;
}

double process_cpu_milliseconds() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) * 1e3 + static_cast<double>(used.tv_nsec) / 1e6;
}

CpuMonitor::Counters CpuMonitor::read_counters() const {
  Counters counters{clock_.seconds()};
  const cpu_set_t cores = allowed_cores();
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  for (const auto& line : split(try_read_file("/proc/stat").value_or(""), '\n')) {
    if (!starts_with(line, "cpu") || starts_with(line, "cpu ")) continue;
    std::istringstream fields(line.substr(3));
    int core = 0;
    std::array<double, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
    fields >> core;
    for (double& count : ticks) fields >> count;
    if (core >= CPU_SETSIZE || !CPU_ISSET(core, &cores)) continue;
    counters.busy_seconds += (ticks[0] + ticks[1] + ticks[2]) / ticks_per_second;
    counters.stolen_seconds += ticks[7] / ticks_per_second;
  }
  counters.own_seconds = own_ticks() / ticks_per_second;
  counters.throttled_periods = number_field_of("/sys/fs/cgroup/cpu.stat", "nr_throttled");
  return counters;
}

void CpuMonitor::look_away(const std::function<void()>& wait) {
  const Counters before = read_counters();
  wait();
  const Counters after = read_counters();
  for (const auto counter : {&Counters::seconds, &Counters::busy_seconds, &Counters::stolen_seconds,
                             &Counters::own_seconds, &Counters::throttled_periods}) {
    start_.*counter += after.*counter - before.*counter;
  }
}

double CpuMonitor::seconds_kept_waiting() const {
  double seconds = 0;
  for (const auto& thread : folder_entries(folder_of_process(worker_) / "task")) {
    double running_ns = 0;
    double waiting_ns = 0;
    std::istringstream(try_read_file(thread / "schedstat").value_or("")) >> running_ns >>
        waiting_ns;
    seconds += waiting_ns / 1e9;
  }
  return seconds;
}

double CpuMonitor::seconds_of_others(const Counters& now) const {
  return (now.busy_seconds - start_.busy_seconds) - (now.own_seconds - start_.own_seconds);
}

double CpuMonitor::share_kept_waiting() const {
  const Counters now = read_counters();
  // Threads that outnumber the cores also wait for each other, which is the workload's own doing.
  const double waited = std::min(seconds_kept_waiting() - waited_at_start_, seconds_of_others(now));
  return (std::max(0.0, waited) + now.stolen_seconds - start_.stolen_seconds) /
         (now.seconds - start_.seconds);
}

Strings CpuMonitor::disturbances() const {
  constexpr double kShortestJudgedSeconds = 0.2;  // the kernel counts in hundredths of a second
  const Counters now = read_counters();
  const cpu_set_t cores = allowed_cores();
  const double capacity = (now.seconds - start_.seconds) * CPU_COUNT(&cores);
  Strings signs;
  if (now.seconds - start_.seconds < kShortestJudgedSeconds) return signs;
  if (seconds_of_others(now) > 0.25 * capacity)
    signs.emplace_back("other processes used over 25% of the cores");
  if (now.stolen_seconds - start_.stolen_seconds > 0.1 * capacity) {
    signs.emplace_back("the hypervisor took over 10% of the cores");
  }
  if (now.throttled_periods > start_.throttled_periods) {
    signs.emplace_back("the container's CPU quota throttled the process");
  }
  return signs;
}

}  // namespace perfrepro
