#pragma once

#include <optional>
#include <string>

#include "model/measurement.hpp"

/// The roofline model: the least time in which a machine could do some work.
namespace perfrepro {

/// A precision of the work that the machine has no instructions for. Such work is emulated, at a
/// speed that its peaks do not tell, so it has no roofline.
std::optional<std::string> missing_precision(const Work& work, const Peaks& peaks);

/// The longest of its arithmetic, its memory traffic and its launches, which a limit is a multiple
/// of.
std::optional<double> roofline_ms(const Work& work, const Peaks& peaks);

/// The typical call's share of the peak arithmetic or the peak memory rate, whichever is greater.
std::optional<double> share_of_peak(const Measurement& measurement, const Peaks& peaks);

/// What a limit allows over the greatest multiple that was seen.
double roofline_margin(const Work& work, const Peaks& peaks);

/// Whether two counts are of the same work, give or take another release's way of doing it.
bool is_same_work(const Work& left, const Work& right);

}  // namespace perfrepro
