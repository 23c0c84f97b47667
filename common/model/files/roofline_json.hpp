#pragma once

#include "model/work.hpp"
#include "support/json.hpp"

/// Work and peaks, as thresholds and results hold them.
namespace perfrepro {

Json to_json(const Work& work);
Work read_work(const JsonNode& node);

Json to_json(const Peaks& peaks);
Peaks read_peaks(const JsonNode& node);

}  // namespace perfrepro
