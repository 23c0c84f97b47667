#include "support/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace perfrepro {
namespace {

int decimals_for(double value, int digits) {
  return digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value))));
}

}  // namespace

std::string format_number(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  return fmt::format("{:.{}f}", value, std::max(0, decimals_for(round_to_digits(value, 3), 3)));
}

std::string format_milliseconds(double milliseconds) {
  const long seconds = std::lround(std::min(milliseconds, 1e15) / 1e3);
  if (const long minutes = (seconds + 30) / 60; minutes >= 60)
    return fmt::format("{} h {} min", minutes / 60, minutes % 60);
  if (seconds >= 200) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  if (milliseconds >= 999.5) return format_number(milliseconds / 1e3) + " s";
  if (milliseconds >= 0.9995) return format_number(milliseconds) + " ms";
  return format_number(milliseconds * 1e3) + " us";
}

std::string format_mebibytes(double mebibytes) {
  if (mebibytes >= 1024) return format_number(mebibytes / 1024) + " GiB";
  if (mebibytes >= 1) return format_number(mebibytes) + " MiB";
  return format_number(mebibytes * 1024) + " KiB";
}

std::string format_count(double count) {
  if (count < 10 && std::abs(count - std::round(count)) > 0.05) return fmt::format("{:.1f}", count);
  std::string digits = fmt::format("{:.0f}", count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string format_ratio(double ratio) {
  // Near 1 a third decimal is what tells a 0.4% change from none.
  return (std::abs(ratio - 1) < 0.1 ? fmt::format("{:.3f}", ratio) : format_number(ratio)) + "x";
}

std::string format_excess(double ratio) {
  if (ratio < 1) return format_number(1 / ratio) + " times";
  return ratio >= 2 ? format_number(ratio) + " times" : fmt::format("{:.1f}%", (ratio - 1) * 100);
}

double round_to_digits(double value, int digits) {
  return std::strtod(fmt::format("{:.{}e}", value, digits - 1).c_str(), nullptr);
}

double round_up_to_digits(double value, int digits) {
  const double rounded = round_to_digits(value, digits);
  if (rounded >= value) return rounded;
  return round_to_digits(rounded + std::pow(10.0, -decimals_for(value, digits)), digits);
}

}  // namespace perfrepro
