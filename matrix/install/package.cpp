#include "matrix/install/package.hpp"

#include <fmt/format.h>

#include "support/version.hpp"

namespace perfrepro {

std::string Package::id() const {
  return fmt::format("{}-{}-{}-{}{}", product, version, cuda.empty() ? "cpu" : "cuda" + cuda,
                     name_of(source), has_named_python ? "-py" + python : "");
}

void fields(Fields& io, Package& package) {
  io.required("product", package.product);
  io.required("version", package.version);
  io.always("cuda", package.cuda);
  io.required("source", package.source);
  io.required("requirement", package.requirement);
  io.always("python", package.python);
  io.always("named_python", package.has_named_python);
}

Strings versions_of(const Packages& packages) {
  return sorted_versions(mapped(packages, &Package::version));
}

}  // namespace perfrepro
