#pragma once

#include <string>
#include <vector>

#include "model/environment.hpp"
#include "report/document.hpp"

/// What differs between two sides, for reading.
namespace perfrepro {

using Differences = std::vector<EnvironmentDifference>;

/// Leaves out a package whose row would only repeat that of a fact, such as `numpy`.
Differences without_repeats(const Differences& differences);

/// A table for a terminal. Of many packages, it has the first that were imported, and counts the
/// rest.
Block differences_block(const Differences& differences);

/// On one line, with the packages cut short in the same way.
std::string in_brief(const Differences& differences);

}  // namespace perfrepro
