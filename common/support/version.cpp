#include "support/version.hpp"

#include <algorithm>
#include <charconv>

namespace perfrepro {

Version::Version(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  for (;;) {
    int number = 0;
    const auto [next, error] = std::from_chars(at, end, number);
    if (error != std::errc() || *at == '-') break;
    parts_.push_back(number);
    if (next == end || *next != '.') break;
    at = next + 1;
  }
}

bool Version::is_plain(std::string_view text) {
  return !text.empty() && Version(text).text() == text;
}

int Version::part(std::size_t index) const { return index < parts_.size() ? parts_[index] : 0; }

std::string Version::text() const {
  Strings numbers;
  for (const int number : parts_) numbers.push_back(std::to_string(number));
  return join(numbers, ".");
}

Version Version::first_parts(std::size_t count) const {
  Version shorter = *this;
  shorter.parts_.resize(std::min(count, parts_.size()));
  return shorter;
}

bool Version::covers(const Version& other) const {
  return !other.empty() && other.first_parts(parts_.size()) == *this;
}

bool operator<(const Version& left, const Version& right) {
  for (std::size_t index = 0; index < std::max(left.parts_.size(), right.parts_.size()); ++index) {
    if (left.part(index) != right.part(index)) return left.part(index) < right.part(index);
  }
  return false;
}

Strings sorted_versions(Strings versions) {
  std::sort(versions.begin(), versions.end(),
            [](const auto& left, const auto& right) { return Version(left) < Version(right); });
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
  const auto above = std::find_if(sorted.begin(), sorted.end(),
                                  [&](const auto& version) { return wanted < Version(version); });
  return {above - std::min<std::ptrdiff_t>(2, above - sorted.begin()),
          above + std::min<std::ptrdiff_t>(2, sorted.end() - above)};
}

}  // namespace perfrepro
