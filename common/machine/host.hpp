#pragma once

#include <optional>
#include <string>

#include "support/clock.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace perfrepro {

std::string cpu_model();
std::string operating_system();

/// The cores that this process may run on.
int usable_cores();

/// The shared libraries mapped into this process, by their real paths.
Strings mapped_libraries();

/// Where this process already has `function`: among its global symbols, or else in the mapped
/// library lib`name`.so, since Python keeps what it loads to itself. Ask the answer if it has it.
SharedLibrary loaded_library(const std::string& name, const char* function);

/// Processor time of all threads of this process.
double process_cpu_milliseconds();

/// How many processes the kernel has killed for lack of memory since it started.
long out_of_memory_kills();

/// The rise of resident memory from construction to its highest point since.
class ResidentPeak {
 public:
  ResidentPeak();
  /// Nothing if the kernel cannot reset its high-water mark.
  [[nodiscard]] std::optional<double> mebibytes() const;

 private:
  std::optional<double> start_kib_;
};

/// Watches, from construction, for others taking this process's cores.
class CpuMonitor {
 public:
  [[nodiscard]] Strings disturbances() const;

 private:
  struct Counters {
    double busy_seconds = 0;
    double stolen_seconds = 0;
    double own_seconds = 0;
    double throttled_periods = 0;
  };
  static Counters read_counters();

  Counters start_ = read_counters();
  Stopwatch elapsed_;
};

}  // namespace perfrepro
