#pragma once

#include <functional>
#include <vector>

#include "measure/measurer.hpp"

namespace perfrepro {

/// Gives the next round, or nothing to stop. When it is first asked, the first side has loaded, so
/// its environment is known.
using StoppingRule = std::function<std::optional<Round>(const Progress&)>;

/// The loop that every study measures with: rounds of one fresh process a side, for one side or
/// two, until the rule stops it. After an interruption, which it throws, the measurers still hold
/// all that was measured. `progress` is kept up to date.
void measure(const std::vector<Measurer*>& sides, const MeasureOptions& options,
             const StoppingRule& rule, Progress& progress);

}  // namespace perfrepro
