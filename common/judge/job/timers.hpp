#pragma once

#include "judge/job/marker.hpp"
#include "model/measurement.hpp"
#include "model/timeline.hpp"

/// Turns the readings of a program's own timers, and of the cases of a suite, into cases.
///
/// The place of a `benchmark` span is its case's name. That of a `timer` is the line that ends it,
/// the line that starts it and the callers of that, each as `NAME@DIGEST`; then a tab; and then the
/// values of the loops around it. A reading of no calls shows that a timer only tells the time.
namespace perfrepro {

struct Timer {
  std::string name;
  /// By which its process knows where it starts.
  std::string start = {};
  bool is_of_a_suite = false;
  std::vector<Span> readings = {};
  bool leaves_gpu_busy = false;
  /// The program's own figure holds the first reading.
  bool is_summed = false;
  std::optional<std::string> failure = {};

  [[nodiscard]] double seconds() const;
  [[nodiscard]] double calls() const;
};

/// By the digests of their lines, so that a timer keeps its name in a commit that has moved it.
struct TimerNames {
  StringMap by_lines = {};
  /// Those whose loops have too many values to be sizes.
  Strings unlabelled = {};
};

/// Of all processes of a run, in the order of their first readings.
std::vector<Timer> timers_in(const std::vector<const Timeline*>& timelines, TimerNames& names);

const Timer* find_timer(const std::vector<Timer>& timers, const std::string& name);

/// Whether only its timers and the cases of its suite mean anything. A timer that picks its own
/// count makes it so, unless the program also takes steps for `least_seconds` longer than such
/// timers take.
bool is_suite(const Timeline& timeline, const std::optional<Marker>& marker, double least_seconds);

/// The time of one call. Of several readings the first is warm-up, unless the timer is summed.
Sample timer_sample(const Timer& timer);
CaseNotes timer_notes(const Timer& timer);

}  // namespace perfrepro
