#pragma once

#include "support/text.hpp"

namespace perfrepro {

/// Where a package is installed from.
enum class PackageSource { conda, pip };

inline const Strings& names_of(PackageSource /*any*/) {
  static const Strings names = {"conda", "pip"};
  return names;
}

}  // namespace perfrepro
