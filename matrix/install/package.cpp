#include "matrix/install/package.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/version.hpp"

namespace perfrepro {

std::string Package::id() const {
  return fmt::format("{}-{}-{}-{}{}", product, version, cuda.empty() ? "cpu" : "cuda" + cuda,
                     name_of(source), has_named_python ? "-py" + python : "");
}

Json to_json(const Package& package) {
  return {{"product", package.product},
          {"version", package.version},
          {"cuda", package.cuda},
          {"source", name_of(package.source)},
          {"requirement", package.requirement},
          {"python", package.python},
          {"named_python", package.has_named_python}};
}

Package read_package(const JsonNode& node) {
  const std::size_t source = node.at("source").choice("source", package_source_names());
  return {node.at("product").text(),
          node.at("version").text(),
          node.text_of("cuda"),
          static_cast<PackageSource>(source),
          node.at("requirement").text(),
          node.text_of("python"),
          {},
          node.flag_of("named_python")};
}

Strings versions_of(const Packages& packages) {
  Strings versions;
  for (const auto& package : packages) versions.push_back(package.version);
  return sorted_versions(versions);
}

}  // namespace perfrepro
