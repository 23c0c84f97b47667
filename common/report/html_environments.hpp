#pragma once

#include "report/overview.hpp"
#include "support/json.hpp"

/// The page's tables of environments. They hold no private text.
namespace perfrepro {

/// Rows of a key, the base's value and the candidate's.
Json differences_data(const Comparison& comparison);

/// Of each column as it was last seen, so the page does not grow with the number of runs.
/// `differing` has rows of a key and each column's value, with the packages that were never
/// imported last. `alike` has rows of a key and its one value.
Json environments_data(const Overview& overview);

}  // namespace perfrepro
