#pragma once

#include "model/bisection.hpp"
#include "model/explanation.hpp"
#include "model/result.hpp"

/// The answer in one line, which a command prints last.
namespace perfrepro {

std::string summarize(const RunResult& result);
std::string summarize(const Comparison& comparison);

std::string summarize(const Bisection& bisection);
std::string summarize(const Explanation& explanation);

/// "wall time", or over calls "mean wall time". On a CPU, device time is "CPU time".
std::string words_for(Metric metric, const Environment& loaded,
                      Statistic statistic = Statistic::typical);

}  // namespace perfrepro
