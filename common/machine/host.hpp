#pragma once

#include <functional>
#include <string>

#include <unistd.h>
#include "support/clock.hpp"
#include "support/files.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// What follows `key` on the first line that starts with it, as in the files of /proc.
std::string field_of(const fs::path& file, const std::string& key);
/// The same as a number, or 0.
double number_field_of(const fs::path& file, const std::string& key);

std::string cpu_model();
std::string operating_system();
/// Such as "x86_64".
std::string machine_architecture();

/// The cores that this process may run on, within its CPU quota.
int usable_cores();
/// The same, with two hardware threads of one core counted once.
int physical_cores();

/// The shared libraries mapped into this process, by their real paths.
Strings mapped_libraries();

/// Where this process already has `function`: among its global symbols, or else in the mapped
/// library lib`name`.so, since Python keeps what it loads to itself. Ask the answer if it has it.
SharedLibrary loaded_library(const std::string& name, const char* function);

/// Processor time of all threads of this process.
double process_cpu_milliseconds();

/// Watches, from construction, for others taking the cores of this process and its descendants.
class CpuMonitor {
 public:
  /// `worker` is the one among them whose waits count.
  explicit CpuMonitor(pid_t worker = getpid()) : worker_(worker) {}

  [[nodiscard]] Strings disturbances() const;
  /// The time that the worker's threads have lost to other processes and to the hypervisor, added
  /// up and over the time watched. Its calls can have lost no more than this share of their time.
  [[nodiscard]] double share_kept_waiting() const;
  /// Does not watch while `wait` runs.
  void look_away(const std::function<void()>& wait);

 private:
  struct Counters {
    double seconds = 0;
    double busy_seconds = 0;
    double stolen_seconds = 0;
    double own_seconds = 0;
    double throttled_periods = 0;
  };
  [[nodiscard]] Counters read_counters() const;
  [[nodiscard]] double seconds_of_others(const Counters& now) const;
  [[nodiscard]] double seconds_kept_waiting() const;

  pid_t worker_;
  Stopwatch clock_;
  Counters start_ = read_counters();
  double waited_at_start_ = seconds_kept_waiting();
};

}  // namespace perfrepro
