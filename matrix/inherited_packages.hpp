#pragma once

#include "matrix/install/requirements.hpp"
#include "model/stack_text.hpp"

namespace perfrepro {

/// What `python` lacks of the packages of the stack's own environment, as they are or with `date=`
/// as they were. That environment is `python` itself, unless this stands in for a `replaced` one.
/// Throws CannotMeasure.
Requirements inherited_packages(const StackSpec& spec, const fs::path& python,
                                const std::optional<fs::path>& replaced);

/// The newest torch up to `version` that had a wheel for this Python on that day. Throws
/// CannotMeasure.
std::string torch_on(const std::string& date, const std::string& version,
                     const std::string& python);

}  // namespace perfrepro
