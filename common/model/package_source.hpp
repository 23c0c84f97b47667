#pragma once

#include <string>

#include "support/text.hpp"

namespace perfrepro {

/// Where a package is installed from.
enum class PackageSource { conda, pip };

/// The names that stacks and stored files use, in the order of the enumerators.
Strings package_source_names();
std::string name_of(PackageSource source);

/// Throws BadInput for an unknown name.
PackageSource parse_package_source(const std::string& name);

}  // namespace perfrepro
