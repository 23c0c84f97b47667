#pragma once

#include "model/explanation.hpp"
#include "model/result.hpp"

/// The answer in one line, which a command prints last.
namespace perfrepro {

std::string summarize(const RunResult& result);
std::string summarize(const Comparison& comparison);

std::string summarize(const Explanation& explanation);

}  // namespace perfrepro
