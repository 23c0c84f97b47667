#pragma once

#include "harness/driver/bench.hpp"
#include "model/protocol.hpp"

namespace perfrepro {

/// Times the job's cases, reports their samples, and checks their results.
void do_timing_job(Bench& bench, const protocol::TimingJob& job);

}  // namespace perfrepro
