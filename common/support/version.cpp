#include "support/version.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <tuple>

namespace perfrepro {
namespace {

/// Takes the digits off the front of `text`, if it starts with any.
std::optional<int> take_number(std::string_view& text) {
  int number = 0;
  const auto [next, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || text.front() == '-') return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(next - text.data()));
  return number;
}

std::string_view without_separator(std::string_view text) {
  return text.substr(text.find_first_of(".-_") == 0 ? 1 : 0);
}

/// Takes a suffix such as ".dev3" off the front of `text`, and returns its number.
std::optional<int> take_suffix(std::string_view& text, const Strings& spellings) {
  const std::string_view rest = without_separator(text);
  const auto word = rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  if (!contains(spellings, word)) return std::nullopt;
  text = rest.substr(word.size());
  std::string_view digits = without_separator(text);
  const auto number = take_number(digits);
  if (number) text = digits;
  return number.value_or(0);
}

}  // namespace

Version::Version(std::string_view text) {
  std::string_view next = text;
  while (const auto number = take_number(next)) {
    parts_.push_back(*number);
    text = next;
    if (!starts_with(next, ".")) break;
    next.remove_prefix(1);
  }
  if (!parts_.empty()) read_suffixes(lower_case(text));
}

void Version::read_suffixes(std::string_view text) {
  for (const auto& [phase, spellings] : {std::pair(Phase::alpha, Strings{"a", "alpha"}),
                                         {Phase::beta, {"b", "beta"}},
                                         {Phase::candidate, {"rc", "c", "pre", "preview"}}}) {
    if (const auto number = take_suffix(text, spellings)) {
      phase_ = phase;
      phase_number_ = *number;
      break;
    }
  }
  post_ = take_suffix(text, {"post", "rev", "r"});
  dev_ = take_suffix(text, {"dev"});
}

bool Version::is_plain(std::string_view text) {
  return !text.empty() && Version(text).release().text() == text;
}

int Version::part(std::size_t index) const { return index < parts_.size() ? parts_[index] : 0; }

std::string Version::text() const {
  Strings numbers = mapped(parts_, [](const int number) { return std::to_string(number); });
  std::string text = join(numbers, ".");
  constexpr std::array<const char*, 3> kPhases = {"a", "b", "rc"};
  if (phase_ != Phase::final)
    text += kPhases.at(static_cast<std::size_t>(phase_)) + std::to_string(phase_number_);
  if (post_) text += ".post" + std::to_string(*post_);
  if (dev_) text += ".dev" + std::to_string(*dev_);
  return text;
}

Version Version::first_parts(std::size_t count) const {
  Version shorter;
  shorter.parts_ = parts_;
  shorter.parts_.resize(std::min(count, parts_.size()));
  return shorter;
}

bool Version::covers(const Version& other) const {
  if (has_suffix()) return other == *this;
  return !other.empty() && other.first_parts(parts_.size()) == *this;
}

bool operator<(const Version& left, const Version& right) {
  for (std::size_t index = 0; index < std::max(left.parts_.size(), right.parts_.size()); ++index) {
    if (left.part(index) != right.part(index)) return left.part(index) < right.part(index);
  }
  const auto rank = [](const Version& version) {
    // A release's nightlies come before its alphas.
    const bool is_nightly =
        version.dev_ && version.phase_ == Version::Phase::final && !version.post_;
    return std::tuple(!is_nightly, version.phase_, version.phase_number_, version.post_,
                      version.dev_.value_or(std::numeric_limits<int>::max()));
  };
  return rank(left) < rank(right);
}

bool is_nightly_or_candidate(std::string_view version) {
  const std::string text = Version(version).text();
  return includes(text, ".dev") || includes(text, "rc");
}

Strings sorted_versions(Strings versions) {
  sort_by(versions, [](const auto& item) { return Version(item); });
  versions.erase(std::unique(versions.begin(), versions.end()), versions.end());
  return versions;
}

std::optional<std::string> newest_covered(const Version& wanted, const Strings& versions) {
  std::optional<std::string> newest;
  for (const auto& version : sorted_versions(versions)) {
    if (wanted.covers(Version(version))) newest = version;
  }
  return newest;
}

Strings neighbouring_versions(const Version& wanted, const Strings& versions) {
  const Strings sorted = sorted_versions(versions);
  const auto above =
      find_if(sorted, [&](const auto& version) { return wanted < Version(version); });
  return {above - std::min<std::ptrdiff_t>(2, above - sorted.begin()),
          above + std::min<std::ptrdiff_t>(2, sorted.end() - above)};
}

}  // namespace perfrepro
