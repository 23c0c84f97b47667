#include "matrix/project_needs.hpp"

#include <nlohmann/json.hpp>

#include "matrix/toml_file.hpp"
#include "support/errors.hpp"

namespace perfrepro {

ProjectNeeds read_project_needs(const std::string& text, const fs::path& file,
                                const std::string& table) {
  const Json document = parse_toml(text, file);
  try {
    const Json own = table.empty() ? document : document.value(table, Json::object());
    return {own.value("dependencies", Strings{}),
            replace_all(own.value("requires-python", ""), " ", "")};
  } catch (const Json::exception&) {
    throw BadInput(file.string() +
                   ": 'dependencies' must be a list of texts, and 'requires-python' a text");
  }
}

ProjectNeeds needs_of_script(const fs::path& script) {
  // Other lines stay as empty ones, so that a message names the script's own line.
  std::string toml;
  bool is_inside = false;
  for (const auto& written : split(read_text_file(script), '\n')) {
    const std::string line = trim(written);
    if (is_inside && line == "# ///") return read_project_needs(toml, script, "");
    if (is_inside && !starts_with(line, "#")) break;
    toml += (is_inside ? line.substr(1) : "") + '\n';
    is_inside = is_inside || (starts_with(written, "#") && line == "# /// script");
  }
  return {};
}

}  // namespace perfrepro
