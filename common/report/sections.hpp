#pragma once

#include "report/document.hpp"
#include "report/stack_names.hpp"

/// The parts of a report that the page and the Markdown share. They hold no private text.
namespace perfrepro {

/// The warnings, the bisections and the explanations.
Document common_sections(const Overview& overview, const StackNames& names);

/// Rows of a key, the base's value and the candidate's.
std::vector<Strings> difference_rows(const std::vector<EnvironmentDifference>& differences);

/// Of each column as it was last seen, so that a report does not grow with the number of runs.
struct EnvironmentRows {
  /// A key and each column's value, with the packages that were never imported last.
  std::vector<Strings> differing;
  /// A key and its one value.
  std::vector<Strings> alike;
};
EnvironmentRows environment_rows(const Overview& overview, bool with_packages);

}  // namespace perfrepro
