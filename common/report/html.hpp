#pragma once

#include <string>

#include "report/overview.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// One page that needs nothing else. `page_folder` holds page.html, page.css and the scripts, which
/// only draw: every verdict and move is decided before the data goes in.
std::string html_report(const Overview& overview, const fs::path& page_folder);

/// The page with this data, and with the script of that folder that draws it.
std::string filled_page(const fs::path& page_folder, const std::string& script,
                        const Json& content);

}  // namespace perfrepro
