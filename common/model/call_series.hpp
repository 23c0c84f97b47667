#pragma once

#include "model/result.hpp"

/// What a result keeps of the time of each call, for plots. No verdict uses it.
namespace perfrepro {

constexpr std::size_t kMostKeptCalls = 200;

/// All the times, if they are few. Otherwise they are cut into equal runs, and each run gives its
/// shortest and its longest call, in the order in which they came. A mean would flatten a rare
/// stall, and the longest alone would make every call look like one.
Numbers thinned_calls(const Numbers& calls_ms);

/// Whether a new sample is to keep its calls. Two processes show whether a stall comes back.
bool keeps_calls(const Measurement& measurement, const Sample& next);

/// Drops the calls of cases that are within their limits, have no phases and do not stall. They
/// would be most of a nightly history.
void drop_steady_calls(RunResult& result);

}  // namespace perfrepro
