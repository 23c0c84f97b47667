#pragma once

#include "support/text.hpp"

namespace perfrepro {

/// A short name for each of the stacks that are shown together, no two alike. It is the stack's
/// `label`, or its text if that is short, or else what sets it apart from the others.
///
/// It hides nothing private, but never cuts a value, so `anonymous` still finds all that it would.
Strings short_labels(const Strings& stacks);

}  // namespace perfrepro
