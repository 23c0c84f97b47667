#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// What a pyproject.toml or the header of a script asks for.
struct ProjectNeeds {
  Strings packages;
  /// Such as ">=3.10".
  std::string python;
};

/// From a table of this TOML, or with none from its top. Throws BadInput.
ProjectNeeds read_project_needs(const std::string& text, const fs::path& file,
                                const std::string& table);

/// From its `# /// script` block, as PEP 723 defines it; empty if it has none. Throws BadInput.
ProjectNeeds needs_of_script(const fs::path& script);

}  // namespace perfrepro
