#pragma once

#include "model/files/unapplied_limits.hpp"

namespace perfrepro {

/// Says that these limits did not apply, why not, and what makes them apply.
std::string note_on(const UnappliedLimits& limits, const std::string& workload,
                    const Environment& loaded);

}  // namespace perfrepro
