#include "report/html_environments.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "report/differences.hpp"
#include "report/sharing.hpp"

namespace perfrepro {
namespace {

Strings shared_row(const std::string& key, const Strings& values, bool is_idle_package = false) {
  Strings row = {key + (is_idle_package ? " (not imported)" : "")};
  for (const auto& value : values) row.push_back(shared_value(key, value));
  return row;
}

/// A column with no inventory, such as a C++ repro's, says nothing of what differs.
void add_package_rows(const Overview& overview, std::vector<Strings>& differing,
                      std::vector<Strings>& alike) {
  std::set<std::string> names;
  std::set<std::string> imported;
  for (const auto& column : overview.columns) {
    const Environment& loaded = column.stack->environment;
    for (const auto& [name, version] : loaded.packages) names.insert(name);
    imported.insert(loaded.imported.begin(), loaded.imported.end());
  }
  std::vector<Strings> idle;
  for (const auto& name : names) {
    Strings versions;
    Strings distinct;
    bool repeats_a_fact = true;
    for (const auto& column : overview.columns) {
      const Environment& loaded = column.stack->environment;
      versions.push_back(lookup(loaded.packages, name));
      if (loaded.packages.empty()) continue;
      add_once(distinct, versions.back());
      repeats_a_fact = repeats_a_fact && lookup(loaded.facts, name) == versions.back();
    }
    const std::string key = std::string(kPackageKey) + name;
    const bool is_idle = imported.count(name) == 0;
    if (repeats_a_fact) continue;
    if (distinct.size() == 1) {
      alike.push_back(shared_row(key, distinct));
    } else {
      (is_idle ? idle : differing).push_back(shared_row(key, versions, is_idle));
    }
  }
  differing.insert(differing.end(), idle.begin(), idle.end());
}

}  // namespace

Json differences_data(const Comparison& comparison) {
  std::vector<Strings> rows;
  for (const auto& row : without_repeats(comparison.differences)) {
    rows.push_back(
        shared_row(row.key, {row.base, row.candidate}, !row.package().empty() && !row.is_imported));
  }
  return rows;
}

Json environments_data(const Overview& overview) {
  const auto differing_rows = overview.environment_rows(/*only_differing=*/true);
  std::vector<Strings> differing;
  std::vector<Strings> alike;
  for (const auto& [key, values] : overview.environment_rows(/*only_differing=*/false)) {
    if (differing_rows.count(key) > 0) {
      differing.push_back(shared_row(key, values));
    } else {
      // The others are the same, or are empty because their stack never loaded.
      alike.push_back(shared_row(key, {*std::max_element(values.begin(), values.end())}));
    }
  }
  add_package_rows(overview, differing, alike);
  return {{"differing", differing}, {"alike", alike}};
}

}  // namespace perfrepro
