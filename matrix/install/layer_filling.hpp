#pragma once

#include "matrix/install/layer.hpp"

namespace perfrepro {

/// Installs into the empty layer `folder` what the environments below it lack, and returns notes on
/// what was replaced or had to move. Throws CannotMeasure with the line at fault.
Strings fill_layer(const fs::path& folder, const Stack& stack, const Requirements& packages,
                   PinSource source);

/// Changes whenever a file or folder that the lines name does.
std::string digest_of_local_files(const fs::path& python, const Strings& lines);

}  // namespace perfrepro
