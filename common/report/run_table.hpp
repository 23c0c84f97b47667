#pragma once

#include <string>

#include "model/result.hpp"

namespace perfrepro {

/// The table of a run, with the lines above it. It can be printed a workload at a time.
class RunTable {
 public:
  /// A short table leaves out the figures that no limit is held to by default.
  explicit RunTable(bool is_short) : is_short_(is_short) {}

  /// Keeps the columns in line for cases that are yet to come.
  void make_room_for(const std::string& case_name);
  /// The lines for the cases that have not been shown yet.
  std::string new_lines(const RunResult& result);

 private:
  bool is_short_;
  std::size_t name_width_ = 0;
  std::size_t headed_width_ = 0;
  std::size_t shown_ = 0;
  bool has_shown_peaks_ = false;
};

// Wording that the other views share.

/// "9.12 ms", or for a ratio "28.5x (is 9.90x)".
std::string limit_cell(const LimitResult& limit);
/// "recorded", "baseline", "ratio" or "roofline".
const char* kind_of(const LimitResult& limit);
/// With its kind and the slowdown that it catches: "9.12 ms (roofline, catches 3.10x)".
std::string limit_in_full(const LimitResult& limit);
/// "42%", or "-".
std::string peak_cell(const RunCase& judged);

}  // namespace perfrepro
