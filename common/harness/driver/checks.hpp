#pragma once

#include <functional>

#include "harness/driver/bench.hpp"
#include "model/measurement.hpp"

namespace perfrepro {

struct CheckListener {
  std::function<void(const std::string& name)> on_begin;
  std::function<void(const std::string& name, const Check& check)> on_checked;
  std::function<void(const std::string& name, const std::string& cause)> on_failure;
};

/// Runs one GoogleTest test for each case, and returns GoogleTest's exit status. Call it once,
/// after InitGoogleTest. Each listener may be empty.
int run_checks(Bench& bench, const Strings& cases, const CheckListener& listener);

}  // namespace perfrepro
