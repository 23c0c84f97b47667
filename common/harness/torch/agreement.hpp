#pragma once

#include <string>

#include "trial.hpp"

namespace perfrepro::detail {

struct Difference {
  double error = 0;
  std::string mismatch;
};

/// The relative error that the trial's arithmetic can explain, with room for a few layers of it.
double allowed_error(const Trial& trial);

/// The largest relative error, in the 2-norm, of any output. With `by_element`, a tenth of the
/// worst element's error over the largest element counts too: one bad value hides in a norm.
Difference compare_outputs(const Tensors& outputs, const Tensors& expected, bool by_element);

}  // namespace perfrepro::detail
