#pragma once

#include <string>

#include "report/overview.hpp"

namespace perfrepro {

/// A report to paste into a bug report or a job summary. It names no path, user or host.
std::string markdown_report(const Overview& overview);

/// Text that stays text in GitHub's Markdown, in a table cell too.
std::string markdown_text(const std::string& text);
/// These end with a blank line. A table with no rows is nothing.
std::string markdown_table(const Strings& headings, const std::vector<Strings>& rows);
std::string code_block(const Strings& lines, const char* language = "sh");

}  // namespace perfrepro
