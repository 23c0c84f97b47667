#pragma once

#include "matrix/requirement.hpp"
#include "support/files.hpp"

/// The packages of an environment, from their metadata.
namespace perfrepro {

struct InstalledPackage {
  std::string version;
  /// Its .dist-info or .egg-info.
  fs::path record;
  /// The headers of its metadata.
  std::string headers;

  /// Without those of extras, or for another Python than this one.
  [[nodiscard]] std::vector<Requirement> needs(const std::string& python) const;
};

using InstalledPackages = std::map<std::string, InstalledPackage>;

/// By name. Of two copies, it has the one that Python would import.
InstalledPackages packages_in(const Strings& sites);

/// Old releases require "torch>=1.7.*", which installers no longer accept.
std::string with_valid_ranges(const std::string& headers);

/// Writes metadata that no file belongs to. An installer then takes the package for installed.
fs::path declare_package(const fs::path& site, const std::string& name, const std::string& version,
                         const std::string& headers = "", const Strings& waived_needs = {});

}  // namespace perfrepro
