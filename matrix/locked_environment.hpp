#pragma once

#include "model/stack_text.hpp"

namespace perfrepro {

/// An environment in the cache with exactly the packages of the stack's lock. Throws BadInput for
/// the file, and CannotMeasure if it cannot be installed.
fs::path provide_locked_environment(const StackSpec& spec);

}  // namespace perfrepro
