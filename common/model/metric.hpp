#pragma once

#include <array>
#include <string>

#include "support/text.hpp"

namespace perfrepro {

/// Times are in milliseconds and memory in MiB, in memory and in result files alike.
enum class Metric { wall, device, first_call, memory };

constexpr std::array<Metric, 4> kMetrics = {Metric::wall, Metric::device, Metric::first_call,
                                            Metric::memory};

const Strings& names_of(Metric any);

/// "ms" or "MiB".
const char* unit_of(Metric metric);
/// The name with its unit, as JSON keys and CDash measurements have it: "wall_ms".
std::string key_of(Metric metric);
/// "wall time", "peak memory".
const char* words_for(Metric metric);
/// "slower" or "faster", and of memory "larger" or "smaller".
inline const char* word_for_change(Metric metric, bool is_worse) {
  if (metric == Metric::memory) return is_worse ? "larger" : "smaller";
  return is_worse ? "slower" : "faster";
}
std::string format_figure(Metric metric, double value);

/// Wall or device time, which unlike the other two are taken of many calls.
inline bool is_time_of_calls(Metric metric) {
  return metric == Metric::wall || metric == Metric::device;
}

/// Smaller figures count as this much, so that nothing against a page is not a vast ratio.
double resolution_of(Metric metric);

}  // namespace perfrepro
