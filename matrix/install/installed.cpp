#include "matrix/install/installed.hpp"

#include <fmt/format.h>

#include <regex>

#include "model/stack_text.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

Strings values_of(const std::string& headers, const std::string& field) {
  Strings values;
  for (const auto& line : split(headers, '\n')) {
    if (starts_with(line, field + ":")) values.push_back(trim(line.substr(field.size() + 1)));
  }
  return values;
}

}  // namespace

std::vector<Requirement> InstalledPackage::needs(const std::string& python) const {
  std::vector<Requirement> found;
  for (const auto& line : values_of(headers, "Requires-Dist")) {
    const auto need = parse_requirement(line);
    try {
      if (need && need->is_valid() && marker_holds(need->marker, python)) found.push_back(*need);
    } catch (const BadInput&) {
      continue;  // the user's environment may hold anything
    }
  }
  return found;
}

InstalledPackages packages_in(const Strings& sites) {
  InstalledPackages packages;
  for (const auto& site : sites) {
    for (const auto& record : folder_entries(site)) {
      const bool is_egg = record.extension() == ".egg-info";
      if (!is_egg && record.extension() != ".dist-info") continue;
      const fs::path file =
          fs::is_directory(record) ? record / (is_egg ? "PKG-INFO" : "METADATA") : record;
      const std::string text = replace_all(try_read_file(file).value_or(""), "\r", "");
      const std::string headers = text.substr(0, text.find("\n\n"));
      const Strings names = values_of(headers, "Name");
      const Strings versions = values_of(headers, "Version");
      if (!names.empty() && !versions.empty())
        packages.emplace(package_name(names[0]), InstalledPackage{versions[0], record, headers});
    }
  }
  return packages;
}

std::string with_valid_ranges(const std::string& headers) {
  static const std::regex wildcard(R"(([<>]=? *[0-9.]*[0-9])\.\*)");
  std::string valid = headers;
  for (const auto& need : values_of(headers, "Requires-Dist"))
    valid = replace_all(valid, need, std::regex_replace(need, wildcard, "$1"));
  return valid;
}

fs::path declare_package(const fs::path& site, const std::string& name, const std::string& version,
                         const std::string& headers, const Strings& waived_needs) {
  const std::string record =
      fmt::format("{}-{}.dist-info", replace_all(name, "-", "_"), replace_all(version, "/", "_"));
  std::string metadata =
      fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n", name, version);
  for (const char* field : {"Requires-Dist", "Provides-Extra"}) {
    for (const auto& value : values_of(with_valid_ranges(headers), field)) {
      if (!contains(waived_needs, parse_requirement(value).value_or(Requirement{}).name))
        metadata += fmt::format("{}: {}\n", field, value);
    }
  }
  write_file_atomically(site / record / "METADATA", metadata);
  write_file_atomically(site / record / "RECORD",
                        fmt::format("{0}/METADATA,,\n{0}/RECORD,,\n", record));
  return site / record;
}

}  // namespace perfrepro
