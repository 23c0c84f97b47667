#pragma once

#include "report/document.hpp"
#include "report/overview.hpp"

/// The parts of a report that the page and the Markdown share. They hold no private text.
namespace perfrepro {

/// A short name for each stack of a report, which holds nothing private.
class StackNames {
 public:
  /// `shared` is portable_stack or shared_stack.
  StackNames(const Overview& overview, std::string (*shared)(const MeasuredStack&));

  [[nodiscard]] std::string of(const MeasuredStack& stack) const;
  /// "new against old".
  [[nodiscard]] std::string of(const Comparison& comparison) const {
    return of(comparison.candidate) + " against " + of(comparison.base);
  }
  /// One for each column.
  [[nodiscard]] Strings labels() const;
  /// With the hardware, if the report has more than one.
  [[nodiscard]] std::string of_column(std::size_t column) const;

 private:
  const Overview& overview_;
  std::string (*shared_)(const MeasuredStack&);
  /// By the stack as written and as shared: two environments may have the same releases, and
  /// `current` may have other releases on another machine.
  std::map<std::pair<std::string, std::string>, std::string> names_;
};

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
