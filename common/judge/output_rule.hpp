#pragma once

#include <optional>
#include <string>

#include "model/measurement.hpp"

namespace perfrepro {

struct OutputChange {
  /// The largest relative distance between an output and its counterpart.
  double distance = 0;
  /// In words, if it is more than rounding can explain; otherwise empty.
  std::string clear_difference;
};

/// Nothing if the values cannot be held to each other: there are none, they change from process to
/// process, or the two sides drew other random numbers.
std::optional<OutputChange> change_in_outputs(const Measurement& base,
                                              const Measurement& candidate);

}  // namespace perfrepro
