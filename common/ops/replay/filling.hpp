#pragma once

#include <string>

#include "ops/trace/argument.hpp"

namespace perfrepro {

/// Gives each tensor values that are valid for aten::`op`: indices within bounds, labels among the
/// classes, probabilities between 0 and 1.
void choose_fillings(const std::string& op, OpArguments& arguments);

}  // namespace perfrepro
