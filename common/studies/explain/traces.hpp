#pragma once

#include "model/explanation.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// Where the time goes in one trace of PyTorch's profiler, or the difference between two, from the
/// recorded times alone. Throws BadInput. The summary is left to the caller.
Explanation explain_traces(const std::vector<fs::path>& files);

}  // namespace perfrepro
