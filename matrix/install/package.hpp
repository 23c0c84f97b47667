#pragma once

#include <string>
#include <vector>

#include "model/package_source.hpp"
#include "support/fields.hpp"

namespace perfrepro {

/// One build that can be installed.
struct Package {
  /// "torch", "cudnn" or "python".
  std::string product;
  std::string version;
  /// Empty for a CPU build. For cuDNN, the major release alone.
  std::string cuda;
  PackageSource source = PackageSource::conda;
  /// What the installer is asked for.
  std::string requirement;
  /// For a wheel: the Python release that it is for, and the index if not pip's own.
  std::string python = {};
  std::string index = {};
  /// Whether a stack asked for that Python. It is then installed apart from the release's usual
  /// build.
  bool has_named_python = false;

  /// Its folder's name in the cache: "torch-2.3.0-cpu-conda".
  [[nodiscard]] std::string id() const;
};

using Packages = std::vector<Package>;

/// Leaves out the index, whose address may hold a password.
void fields(Fields& io, Package& package);

Strings versions_of(const Packages& packages);

}  // namespace perfrepro
