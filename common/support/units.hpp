#pragma once

#include <string>

namespace perfrepro {

constexpr double kBytesPerMebibyte = 1024.0 * 1024.0;

/// Three significant digits, never in exponent form: 0.0543, 12.3, 1234.
std::string format_number(double value);
std::string format_milliseconds(double milliseconds);
std::string format_mebibytes(double mebibytes);

/// "322,174"; a mean that is under 10 and not whole keeps a decimal.
std::string format_count(double count);

/// "2.35x".
std::string format_ratio(double ratio);

/// A ratio of 1.021 is "2.1%", one of 4.8 is "4.80 times": what stands before "slower". One of 0.52
/// is "1.92 times", for "faster", since a percentage of that can be read in two ways.
std::string format_excess(double ratio);

double round_to_digits(double value, int digits);
double round_up_to_digits(double value, int digits);

}  // namespace perfrepro
