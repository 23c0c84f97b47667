#pragma once

#include "report/overview.hpp"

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

}  // namespace perfrepro
