#pragma once

#include "machine/host.hpp"
#include "model/measurement.hpp"

/// What the calls of one process show beside their time.
namespace perfrepro {

/// For Sample::time_growth, from the times of the calls in order.
std::optional<double> growth_of(const Numbers& times);

/// How many calls had been made, and the MiB that were held then.
using MemoryReadings = std::vector<std::pair<double, double>>;
/// For Sample::memory_growth_mib.
std::optional<double> leak_per_call(const MemoryReadings& held);

/// Sets `disturbances`, and `kept_waiting` if a wait for a core would have lengthened the calls.
void note_disturbances(Sample& sample, const CpuMonitor& monitor, bool waiting_counts);

}  // namespace perfrepro
