#pragma once

#include <string>

#include "report/overview.hpp"

namespace perfrepro {

/// A report to paste into a bug report or a job summary. It names no path, user or host.
std::string markdown_report(const Overview& overview);

}  // namespace perfrepro
