#pragma once

#include <string>

#include "trial.hpp"

namespace perfrepro::detail {

/// Of the output that comes nearest to its allowance, or goes furthest past it.
struct Difference {
  double error = 0;
  double allowed_error = 0;
  std::string mismatch = {};
};

/// The relative error that the trial's arithmetic can explain, with room for a few layers of it.
double allowed_error(const Trial& trial);

Difference compare_outputs(const Tensors& outputs, const Tensors& expected, double allowed,
                           std::size_t kinks_from);

/// Hands over some values of the first of the outputs. Later ones may be workspaces.
void describe_outputs(const Tensors& outputs, const Trial& trial, OutputSink& sink);

}  // namespace perfrepro::detail
