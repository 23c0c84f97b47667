#include "model/package_source.hpp"

#include "support/errors.hpp"

namespace perfrepro {

Strings package_source_names() { return {"conda", "pip"}; }

std::string name_of(PackageSource source) {
  return package_source_names().at(static_cast<std::size_t>(source));
}

PackageSource parse_package_source(const std::string& name) {
  for (const auto source : {PackageSource::conda, PackageSource::pip}) {
    if (name_of(source) == name) return source;
  }
  throw BadInput(unknown_name("source", name, package_source_names()));
}

}  // namespace perfrepro
