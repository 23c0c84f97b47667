#pragma once

#include <optional>

#include "model/measurement.hpp"

namespace perfrepro {

/// Nothing if the values cannot be held to each other: there are none, they change from process to
/// process, or the two sides drew other random numbers.
std::optional<OutputChange> change_in_outputs(const Measurement& base,
                                              const Measurement& candidate);

/// The first output that holds NaN or infinity in each process of `suspect` and in none of `sound`.
/// Random draws cannot explain that away.
std::optional<std::size_t> output_gone_bad(const Measurement& sound, const Measurement& suspect);

}  // namespace perfrepro
