#include "matrix/toml_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/errors.hpp"

#ifndef PERFREPRO_LACKS_TOML
#include <toml++/toml.h>
#endif

namespace perfrepro {

Json parse_toml([[maybe_unused]] const std::string& text, const std::string& source) {
#ifdef PERFREPRO_LACKS_TOML
  throw BadInput(source + " cannot be read, because this perfrepro was built without toml++");
#else
  try {
    const toml::table table = toml::parse(text);
    std::ostringstream json;
    json << toml::json_formatter(table);
    return Json::parse(json.str());
  } catch (const toml::parse_error& error) {
    throw BadInput(fmt::format("{}:{}: this is not TOML: {}", source, error.source().begin.line,
                               error.description()));
  }
#endif
}

}  // namespace perfrepro
