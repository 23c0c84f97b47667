#pragma once

#include "perfrepro/detail/backend.hpp"
#include "perfrepro/repro.hpp"
#include "random.hpp"
#include "settings.hpp"

namespace perfrepro::detail {

/// One set-up of one case: the state behind its Test.
struct Trial {
  Settings& settings;
  at::Device device;
  std::int64_t batch = 0;

  /// Receives the case's body, its reference if any, and why it has none.
  std::function<void(const Computation&, const Computation&, const std::string&)> on_measure = {};
  /// Null when the case runs to be checked.
  Timer* timer = nullptr;
  /// Inputs are rounded to the run's dtype as usual, then widened.
  bool in_float64 = false;

  /// "repro.case", as GoogleTest names its check.
  std::string check_name = {};
  /// What a smaller batch adds to the case's name.
  std::string name_suffix = {};
  std::function<void()> prepare = [] {};
  Random random = {};
  std::size_t kinks_from = std::numeric_limits<std::size_t>::max();
  bool measured = false;
  /// Its first call's values are handed to the driver, for lack of a reference.
  bool describes_outputs = false;
};

}  // namespace perfrepro::detail
