#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

/// Files that are run by a command though they are no programs: notebooks, asv's suites and
/// pytest's files.
namespace perfrepro {

/// The module of the Python harness that runs this file. Empty if there is none.
std::string runner_of(const fs::path& file);

/// The command for a WORKLOAD that is such a file, or a folder with asv.conf.json. Else it is
/// empty.
Strings command_for_suite(const fs::path& path);

}  // namespace perfrepro
