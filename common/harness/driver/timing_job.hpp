#pragma once

#include "harness/driver/bench.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// Times the job's cases, reports their samples, and checks their results.
void do_timing_job(Bench& bench, const JsonNode& job);

}  // namespace perfrepro
