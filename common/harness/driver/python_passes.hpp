#pragma once

#include "harness/driver/bench.hpp"
#include "harness/driver/python_backend.hpp"
#include "model/protocol.hpp"

namespace perfrepro {

/// A tracing job for a Python workload that is being explained: its ops, and then its functions in
/// a pass of their own. perfrepro_worker/explaining.py is the other side.
void do_python_passes(Bench& bench, const PythonAdapter& python, const protocol::TracingJob& job,
                      const fs::path& profiles);

}  // namespace perfrepro
