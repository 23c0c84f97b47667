#pragma once

#include <string>

#include "model/result.hpp"
#include "report/document.hpp"

namespace perfrepro {

/// The table of a run, with the lines above it. It can be printed a workload at a time.
class RunTable {
 public:
  /// A short table leaves out the figures that no limit is held to by default.
  explicit RunTable(bool is_short, Detail detail = Detail::full)
      : is_short_(is_short), shows_peaks_(detail == Detail::full) {}

  /// Keeps the columns in line for cases that are yet to come.
  void make_room_for(const std::string& case_name);
  /// The lines for the cases that have not been shown yet.
  std::string new_lines(const RunResult& result);

 private:
  bool is_short_;
  bool shows_peaks_;
  std::size_t name_width_ = 0;
  std::size_t headed_width_ = 0;
  std::size_t shown_ = 0;
};

// Wording that the other views share.

Strings run_headings(const Environment& loaded, bool is_short);
Strings run_row(const RunCase& judged, bool is_short);
/// With its kind and the slowdown that it catches: "9.12 ms (roofline, catches 3.10x)".
std::string limit_in_full(const LimitResult& limit);
/// "42%", or "-".
std::string peak_cell(const RunCase& judged);

}  // namespace perfrepro
