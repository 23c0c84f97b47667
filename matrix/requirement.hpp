#pragma once

#include <optional>
#include <string>

#include "support/text.hpp"

/// Dependency specifiers, as PEP 508 and PEP 440 define them.
namespace perfrepro {

struct Requirement {
  /// Normalized.
  std::string name;
  /// "[cpu,test]".
  std::string extras = {};
  /// ">=1,<2", with no spaces.
  std::string specifier = {};
  std::string url = {};
  std::string marker = {};

  /// The version after `==`, without a closing ".*"; empty for a range.
  [[nodiscard]] std::string pin() const;
  [[nodiscard]] bool allows(const std::string& version) const;
  /// False for a spelling such as conda's "=2.1".
  [[nodiscard]] bool is_valid() const;
};

/// Nothing for a path, an address or an option. Options after it, such as --hash, are left out.
std::optional<Requirement> parse_requirement(const std::string& line);

/// On this machine, for a CPython such as "3.11.7" with no extra and these dependency groups.
/// Throws BadInput.
bool marker_holds(const std::string& marker, const std::string& python, const Strings& groups = {});

}  // namespace perfrepro
