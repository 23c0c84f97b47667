#pragma once

#include <string>

#include "report/overview.hpp"

namespace perfrepro {

/// A report to paste into a bug report or a job summary. It names no path, user or host.
std::string markdown_report(const Overview& overview);

/// Text that stays text in GitHub's Markdown, in a table cell too.
std::string markdown_text(const std::string& text);

}  // namespace perfrepro
