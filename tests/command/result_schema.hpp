#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "support/json.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {

inline Json published_schema() {
  return Json::parse(read_file(source_folder() / "docs" / "result.schema.json"));
}

/// The names of the definitions whose keys this one has too.
inline Strings bases_of(const Json& definition) {
  return mapped(definition.value("allOf", Json::array()), [](const Json& base) {
    return split(base.at("$ref").get<std::string>(), '/').back();
  });
}

/// The published schema lets later releases add keys. This one refuses a key that it does not name.
inline Json closed_schema() {
  Json schema = published_schema();
  const Json open = schema.at("definitions");
  Strings inherited;
  for (const Json& definition : open) inherited += bases_of(definition);
  for (const auto& [name, definition] : schema.at("definitions").items()) {
    if (contains(inherited, name) || definition.contains("additionalProperties")) continue;
    definition["additionalProperties"] = false;
    for (Strings bases = bases_of(definition); !bases.empty();) {
      const Json& base = open.at(bases.back());
      bases.pop_back();
      bases += bases_of(base);
      for (const auto& key : base.at("properties").items())
        definition["properties"].emplace(key.key(), Json::object());
    }
  }
  return schema;
}

inline Strings schema_violations(const nlohmann::json& result) {
  using valijson::adapters::NlohmannJsonAdapter;
  static const auto schema = [] {
    const nlohmann::json text = closed_schema();
    auto parsed = std::make_unique<valijson::Schema>();
    valijson::SchemaParser().populateSchema(NlohmannJsonAdapter(text), *parsed);
    return parsed;
  }();
  valijson::ValidationResults found;
  if (valijson::Validator().validate(*schema, NlohmannJsonAdapter(result), &found)) return {};
  Strings violations = {"it is not valid"};
  for (const auto& error : found)
    violations.push_back(join(error.context, "") + ": " + error.description);
  return violations;
}

}  // namespace perfrepro
