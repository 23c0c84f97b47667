#pragma once

#include "support/json.hpp"

namespace perfrepro {

/// Dates become texts. `source` is for messages. Throws BadInput with the line at fault.
Json parse_toml(const std::string& text, const std::string& source);

}  // namespace perfrepro
