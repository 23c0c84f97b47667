#pragma once

#include <string>

#include "model/threshold.hpp"

/// Which workload a threshold belongs to. Many files are named model.py, so a name is not enough.
namespace perfrepro {

/// With '_' for each byte that is not an ASCII letter or digit. Older files name workloads so.
std::string ascii_name(std::string name);

/// Whether the threshold is for this workload. `path` is empty for a repro of the catalogue.
bool belongs_to(const Threshold& threshold, const std::string& name, const std::string& path);

/// Removes this workload's thresholds from those of one file, and returns them under its present
/// name. Of two that limit the same thing, the one that names the workload more exactly is taken.
Thresholds take_thresholds_of(Thresholds& all, const std::string& name, const std::string& path);

}  // namespace perfrepro
