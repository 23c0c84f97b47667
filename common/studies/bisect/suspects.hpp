#pragma once

#include "studies/compare.hpp"

namespace perfrepro {

/// A package's share of the time that a pair loses, by a profile.
struct Suspect {
  double share = 0;
  /// The part in functions that were rewritten, or are called more often.
  double share_in_changed_code = 0;
};

/// By key, such as `pkg.numpy`.
using Suspects = std::map<std::string, Suspect>;

/// Profiles the case on both sides. It finds none unless that runs Python. Throws CannotMeasure or
/// CannotRunHere.
Suspects suspects_in(const ComparedCase& compared, const std::vector<Side>& sides,
                     const CompareOptions& options);

}  // namespace perfrepro
