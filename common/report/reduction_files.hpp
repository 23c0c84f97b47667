#pragma once

#include "model/reduction.hpp"

namespace perfrepro {

/// The texts of all files of a reduction, by their paths within its folder. The first repro is at
/// the top, and each other one in a folder of its name. They hold nothing of the user's.
StringMap files_of(const Reduction& reduction);

std::string summarize(const Reduction& reduction, const std::string& folder);

}  // namespace perfrepro
