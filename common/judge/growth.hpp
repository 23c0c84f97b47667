#pragma once

#include <optional>

#include "model/measurement.hpp"

/// A cost that grows from call to call looks harmless in a short process. Where one is seen, `same`
/// and `pass` are withheld, and the case is measured anew over more calls.
namespace perfrepro {

/// The measurement with only the samples that were asked for the most calls.
Measurement longest_samples(Measurement measurement);

/// Late calls over early ones, if they are clearly longer in process after process.
std::optional<double> time_growth(const Measurement& measurement);

/// The same for the candidate, beyond what the base shows in the same rounds.
std::optional<double> time_growth(const Measurement& base, const Measurement& candidate,
                                  double tolerance);

/// The calls over which this growth would take the mean well past `margin`, which is a fraction.
/// Nothing if its processes are already as long as they may be.
std::optional<int> calls_to_show_growth(const Measurement& measurement, double growth,
                                        double margin);

}  // namespace perfrepro
