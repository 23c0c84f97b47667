#pragma once

#include "model/result.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// Rounded to the four digits that a chart can show: a year of runs has a million figures.
double drawn(double value);

/// What the page shows of one side of a verdict: its figures, its phases and its calls in order.
Json side_data(const Measurement& measurement);

}  // namespace perfrepro
