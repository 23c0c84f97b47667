#pragma once

#include "harness/driver/bench.hpp"

namespace perfrepro {

/// Runs one GoogleTest test for each case, and returns GoogleTest's exit status. Call it once,
/// after InitGoogleTest. A worker also reports each check, and gives up at an exception.
int run_checks(Bench& bench, const Strings& cases, bool is_worker);

}  // namespace perfrepro
