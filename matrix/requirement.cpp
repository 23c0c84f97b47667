#include "matrix/requirement.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cctype>
#include <utility>

#include "model/stack_text.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

constexpr const char* kOperatorLetters = "<>=!~";

/// The operator and the version.
std::pair<std::string, std::string> split_clause(const std::string& clause) {
  const std::size_t end = std::min(clause.find_first_not_of(kOperatorLetters), clause.size());
  return {clause.substr(0, end), clause.substr(end)};
}

bool is_in_series(const Version& version, const Version& series, std::size_t parts) {
  return version.first_parts(parts) == series.first_parts(parts);
}

bool clause_holds(const std::string& version, const std::string& sign, const std::string& bound) {
  const Version own(version);
  const Version other(bound);
  const std::size_t parts = split(other.release().text(), '.').size();
  if (sign == "~=") return !(own < other) && is_in_series(own, other, parts - 1);
  if (sign[0] == '<') return sign == "<" ? own.release() < other : !(other < own);
  if (sign[0] == '>') return sign == ">" ? other < own : !(own < other);
  const bool is_equal = ends_with(bound, ".*") ? is_in_series(own, other, parts)
                        : includes(bound, "+") ? version == bound
                                               : own == other;
  return is_equal == (sign != "!=");
}

/// Recursive descent over `or`, `and` and comparisons.
class MarkerReader {
 public:
  MarkerReader(std::string marker, const std::string& python, Strings groups)
      : text_(std::move(marker)), groups_(std::move(groups)) {
    utsname system{};
    uname(&system);
    values_ = {{"python_version", Version(python).first_parts(2).text()},
               {"python_full_version", python},
               {"implementation_version", python},
               {"implementation_name", "cpython"},
               {"platform_python_implementation", "CPython"},
               {"os_name", "posix"},
               {"sys_platform", "linux"},
               {"platform_system", "Linux"},
               {"platform_machine", system.machine},
               {"platform_release", system.release},
               {"platform_version", system.version},
               {"extra", ""},
               {"extras", ""}};
  }

  bool whole() {
    const bool holds = either(0);
    if (!trim(text_.substr(at_)).empty()) fail();
    return holds;
  }

 private:
  [[noreturn]] void fail() const {
    throw BadInput(fmt::format("'{}' is not an environment marker", text_));
  }

  bool take(std::string_view word) {
    at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size());
    const bool is_next = text_.compare(at_, word.size(), word) == 0;
    if (is_next) at_ += word.size();
    return is_next;
  }

  bool either(int depth) {
    bool holds = both(depth);
    while (take("or")) holds = both(depth) || holds;
    return holds;
  }

  bool both(int depth) {
    bool holds = comparison(depth);
    while (take("and")) holds = comparison(depth) && holds;
    return holds;
  }

  bool comparison(int depth) {
    constexpr int kDeepest = 100;
    if (depth < kDeepest && take("(")) {
      const bool holds = either(depth + 1);
      if (!take(")")) fail();
      return holds;
    }
    const std::string left = value();
    const bool is_negated = take("not");
    if (take("in"))
      return (take("dependency_groups") ? contains(groups_, left) : includes(value(), left)) !=
             is_negated;
    for (const std::string sign : {"===", "==", "!=", "<=", ">=", "~=", "<", ">"}) {
      if (is_negated || !take(sign)) continue;
      const std::string right = value();
      if (!Version(left).empty() && !Version(right).empty()) return clause_holds(left, sign, right);
      return sign == "!=" ? left != right : includes(sign, "=") && left == right;
    }
    fail();
  }

  std::string value() {
    for (const char* quote : {"'", "\""}) {
      if (!take(quote)) continue;
      const std::size_t end = text_.find(quote, at_);
      if (end == std::string::npos) fail();
      const std::size_t start = std::exchange(at_, end + 1);
      return text_.substr(start, end - start);
    }
    const std::size_t start = std::exchange(at_, next_of(text_, " \t<>=!~()'\"", at_));
    // Old packages write os.name.
    const auto found = values_.find(replace_all(text_.substr(start, at_ - start), ".", "_"));
    if (found == values_.end()) fail();
    return found->second;
  }

  std::string text_;
  Strings groups_;
  std::size_t at_ = 0;
  StringMap values_;
};

}  // namespace

std::string Requirement::pin() const {
  for (const auto& clause : split(specifier, ',')) {
    if (starts_with(clause, "==")) return replace_all(split_clause(clause).second, ".*", "");
  }
  return {};
}

bool Requirement::allows(const std::string& version) const {
  const Strings clauses = split(specifier, ',');
  return all_of(clauses, [&](const std::string& clause) {
    const auto [sign, bound] = split_clause(clause);
    return sign.empty() || clause_holds(version, sign, bound);
  });
}

bool Requirement::is_valid() const {
  const Strings clauses = split(specifier, ',');
  return all_of(clauses, [](const std::string& clause) {
    const auto [sign, bound] = split_clause(clause);
    return clause.empty() || (contains(split("=== == != <= >= ~= < >", ' '), sign) &&
                              bound.find_first_of("0123456789") < 2 &&
                              bound.find_first_of(kOperatorLetters) == std::string::npos);
  });
}

std::optional<Requirement> parse_requirement(const std::string& line) {
  const std::string spaced = replace_all(line, "\t", " ");
  std::string rest = trim(spaced.substr(0, spaced.find(" --")));
  const std::string name = rest.substr(0, next_of(rest, " [(@;<>=!~", 0));
  const auto is_of_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  const Strings archives = {".whl", ".zip", ".gz", ".bz2", ".xz"};
  if (name.empty() || std::isalnum(static_cast<unsigned char>(name[0])) == 0 ||
      !all_of(name, is_of_name) ||
      contains(archives, name.substr(std::min(name.rfind('.'), name.size()))))
    return std::nullopt;
  Requirement requirement{package_name(name)};
  rest = trim(rest.substr(name.size()));
  if (starts_with(rest, "[") && includes(rest, "]")) {
    requirement.extras = rest.substr(0, rest.find(']') + 1);
    rest = trim(rest.substr(requirement.extras.size()));
  }
  // An address may hold a semicolon, so a space comes before that of its marker.
  const std::size_t semicolon = starts_with(rest, "@") ? rest.find(" ;") : rest.find(';');
  if (semicolon != std::string::npos)
    requirement.marker = trim(rest.substr(rest.find(';', semicolon) + 1));
  rest = rest.substr(0, semicolon);
  if (starts_with(rest, "@")) {
    requirement.url = trim(rest.substr(1));
  } else {
    requirement.specifier = replace_all(replace_all(replace_all(rest, " ", ""), "(", ""), ")", "");
  }
  return requirement;
}

bool marker_holds(const std::string& marker, const std::string& python, const Strings& groups) {
  return marker.empty() || MarkerReader(marker, python, groups).whole();
}

}  // namespace perfrepro
