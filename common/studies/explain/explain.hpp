#pragma once

#include "model/explanation.hpp"
#include "studies/compare.hpp"
#include "workloads/workload.hpp"

namespace perfrepro {

/// Prepares another workload on the stack of each side.
using PrepareOnStacks = std::function<std::vector<Side>(const Workload&)>;

/// Measures a workload on one side, or on a base and a candidate; profiles the case that matters
/// most; tries cures; and with `prepare` writes and checks a snippet. After an exception
/// `explanation` still holds what was found. The summary is left to the caller.
void explain(Explanation& explanation, const std::vector<Side>& sides,
             const CompareOptions& options, const PrepareOnStacks& prepare);

}  // namespace perfrepro
