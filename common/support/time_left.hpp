#pragma once

#include <fmt/format.h>

#include "support/clock.hpp"
#include "support/units.hpp"

namespace perfrepro {

/// Tells how far some work has got, from the pace of its parts so far.
class TimeLeft {
 public:
  /// This many parts are likely to follow those that have begun.
  void expect(std::size_t more) { expected_ = begun_ + more; }

  /// Begins a part: "3 of about 9, about 40.0 s left".
  std::string next() {
    const double each = begun_ == 0 ? 0 : clock_.milliseconds() / static_cast<double>(begun_);
    if (++begun_ > expected_) return std::to_string(begun_);
    const auto left = static_cast<double>(expected_ - begun_ + 1);
    return fmt::format("{} of about {}{}", begun_, expected_,
                       each > 0 ? ", about " + format_milliseconds(each * left) + " left" : "");
  }

 private:
  Stopwatch clock_;
  std::size_t begun_ = 0;
  std::size_t expected_ = 0;
};

}  // namespace perfrepro
