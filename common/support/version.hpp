#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace perfrepro {

/// The version at the start of a text, ordered as PEP 440 says: 2.9.0.dev20250801, 2.9.0rc1, 2.9.0,
/// 2.9.0.post1. A local label, such as the "+cu130" of "2.11.0+cu130", is left out.
class Version {
 public:
  Version() = default;
  explicit Version(std::string_view text);

  /// Whether the text is nothing but dotted numbers.
  static bool is_plain(std::string_view text);

  [[nodiscard]] bool empty() const { return parts_.empty(); }
  [[nodiscard]] int part(std::size_t index) const;
  /// In PEP 440's normal spelling.
  [[nodiscard]] std::string text() const;
  /// The dotted numbers alone. Compare this to ask whether a build has a release's features, since
  /// a nightly comes before the release that it leads to.
  [[nodiscard]] Version release() const { return first_parts(parts_.size()); }
  /// The first numbers of the release.
  [[nodiscard]] Version first_parts(std::size_t count) const;

  /// 9.14 covers 9.14.0 and 9.14.1, but not 9.1 or 9.140. A release also covers its nightlies
  /// and candidates, each of which covers only itself.
  [[nodiscard]] bool covers(const Version& other) const;

  friend bool operator<(const Version& left, const Version& right);
  friend bool operator>(const Version& left, const Version& right) { return right < left; }
  friend bool operator==(const Version& left, const Version& right) {
    return !(left < right) && !(right < left);
  }

 private:
  enum class Phase { alpha, beta, candidate, final };

  void read_suffixes(std::string_view text);
  [[nodiscard]] bool has_suffix() const { return phase_ != Phase::final || post_ || dev_; }

  std::vector<int> parts_;
  Phase phase_ = Phase::final;
  int phase_number_ = 0;
  std::optional<int> post_;
  std::optional<int> dev_;
};

/// Whether it is a version such as 2.9.0.dev20250801 or 2.9.0rc1. The "2.9.0a0" of a build from
/// source is neither, since no index has it.
bool is_nightly_or_candidate(std::string_view version);

/// Oldest first, each once.
Strings sorted_versions(Strings versions);

std::optional<std::string> newest_covered(const Version& wanted, const Strings& versions);

/// Up to two versions on each side of one that does not exist.
Strings neighbouring_versions(const Version& wanted, const Strings& versions);

}  // namespace perfrepro
