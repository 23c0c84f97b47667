#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace perfrepro {

/// The leading dotted numbers of a version: 2.11.0 of "2.11.0+cu130".
class Version {
 public:
  Version() = default;
  explicit Version(std::string_view text);

  /// Whether the text is nothing but dotted numbers.
  static bool is_plain(std::string_view text);

  [[nodiscard]] bool empty() const { return parts_.empty(); }
  [[nodiscard]] int part(std::size_t index) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Version first_parts(std::size_t count) const;

  /// 9.14 covers 9.14.0 and 9.14.1, but not 9.1 or 9.140.
  [[nodiscard]] bool covers(const Version& other) const;

  friend bool operator<(const Version& left, const Version& right);
  friend bool operator==(const Version& left, const Version& right) {
    return !(left < right) && !(right < left);
  }

 private:
  std::vector<int> parts_;
};

/// Oldest first, each once.
Strings sorted_versions(Strings versions);

std::optional<std::string> newest_covered(const Version& wanted, const Strings& versions);

/// Up to two versions on each side of one that does not exist.
Strings neighbouring_versions(const Version& wanted, const Strings& versions);

}  // namespace perfrepro
