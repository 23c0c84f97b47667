#pragma once

#include "studies/sweep/sweep.hpp"

namespace perfrepro {

/// Writes each finding as a snippet and runs that on both stacks. A finding that its snippet does
/// not show moves to `unconfirmed`.
void add_snippets(Sweep& sweep, const CorpusCases& cases, const SweepBench& bench,
                  const SweepOptions& options);

}  // namespace perfrepro
