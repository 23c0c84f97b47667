#pragma once

#include "ops/sweep/corpus.hpp"

namespace perfrepro {

/// Groups the cases that changed by their op, and by what sets them apart from its other cases.
/// `swept` has an entry for each of `cases`. The findings have no snippets yet.
std::vector<SweepFinding> group_findings(const CorpusCases& cases,
                                         const std::vector<SweptCase>& swept, bool on_gpu);

}  // namespace perfrepro
