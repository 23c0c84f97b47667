#pragma once

#include <optional>

#include "model/measurement.hpp"

namespace perfrepro {

/// The two sides' times for the work of the base, if they are of commands that do different
/// amounts. Start-up and compiling do not grow with the work, and are dropped if one figure is of a
/// cycle.
std::optional<std::pair<Measurement, Measurement>> for_equal_work(const Measurement& base,
                                                                  const Measurement& candidate);

}  // namespace perfrepro
