#include "report/differences.hpp"

#include <fmt/format.h>

#include "support/program_output.hpp"

namespace perfrepro {
namespace {

struct Abridged {
  Differences shown;
  /// Names of packages.
  Strings more_imported;
  Strings not_imported;
};

Abridged abridged(const Differences& differences) {
  constexpr std::size_t kMostPackages = 12;
  Abridged parts;
  std::size_t packages = 0;
  for (const auto& difference : without_repeats(differences)) {
    const std::string package = difference.package();
    if (package.empty() || (difference.is_imported && ++packages <= kMostPackages)) {
      parts.shown.push_back(difference);
    } else {
      (difference.is_imported ? parts.more_imported : parts.not_imported).push_back(package);
    }
  }
  return parts;
}

Strings packages_left_out(const Abridged& parts) {
  static constexpr std::size_t kMostNames = 5;
  Strings clauses;
  const auto add = [&](Strings names, const char* which) {
    if (names.empty()) return;
    const std::size_t count = names.size();
    names.resize(std::min(count, kMostNames));
    clauses.push_back(fmt::format("{} {} ({}{})", counted(count, "package"), which,
                                  join(names, ", "), count > kMostNames ? ", ..." : ""));
  };
  add(parts.more_imported, "imported too");
  add(parts.not_imported, "not imported");
  return clauses;
}

std::string difference_cell(const std::string& value) {
  return value.empty() ? "-" : as_printed(value);
}

}  // namespace

Differences without_repeats(const Differences& differences) {
  Differences kept;
  for (const auto& difference : differences) {
    const std::string package = difference.package();
    const auto says_it = [&](const EnvironmentDifference& fact) {
      return fact.key == package && fact.base == difference.base &&
             fact.candidate == difference.candidate;
    };
    if (!any_of(differences, says_it)) kept.push_back(difference);
  }
  return kept;
}

Block differences_block(const Differences& differences) {
  if (differences.empty())
    return paragraph("", "nothing that was recorded differs between the two environments");
  const Abridged parts = abridged(differences);
  Block block{"", {"differs", "base", "candidate"}};
  for (const auto& row : parts.shown)
    block.rows.push_back({row.key, difference_cell(row.base), difference_cell(row.candidate)});
  if (const Strings rest = packages_left_out(parts); !rest.empty()) {
    block.lines = {fmt::format("{}: {}; --json and `report` list them",
                               parts.shown.empty() ? "differs" : "also differs",
                               join(rest, " and "))};
  }
  return block;
}

std::string in_brief(const Differences& differences) {
  const Abridged parts = abridged(differences);
  return join(mapped(parts.shown, [](const auto& difference) { return difference.text(); }) +
                  packages_left_out(parts),
              ", ");
}

}  // namespace perfrepro
