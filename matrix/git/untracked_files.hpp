#pragma once

#include <vector>

#include "matrix/git/checkout.hpp"

namespace perfrepro {

/// Gives a fresh checkout what a workload needs and the commit lacks, and returns notes on that.
///
/// Those of `named` that are files of the work tree alone are copied; the first is the workload's
/// own file. Files that git does not track, such as data, are linked. perfrepro_worker/revision.py
/// imports no code through a link. `folder` is where the workload starts. Throws CannotMeasure.
Strings link_untracked_files(const Checkout& checkout, const std::vector<fs::path>& named,
                             const fs::path& folder);

}  // namespace perfrepro
