#pragma once

#include "model/explanation.hpp"
#include "studies/compare.hpp"

namespace perfrepro {

/// Measures a workload on one side, or on a base and a candidate; profiles the case that matters
/// most; tries cures; and writes and checks a snippet. After an exception `explanation` still
/// holds what was found. The summary is left to the caller.
void explain(Explanation& explanation, const Installation& installation,
             const std::vector<Side>& sides, const CompareOptions& options);

}  // namespace perfrepro
