#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/tokenizer.hpp>
#include <cctype>
#include <cstdint>
#include <numeric>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// More of a misspelt name is neither compared nor shown.
constexpr std::size_t kLongestName = 200;

bool is_letter_or_digit(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string comparable(std::string_view name) { return lower_case(name.substr(0, kLongestName)); }

bool is_like(std::string_view word, std::string_view name) {
  const std::string typed = comparable(word);
  const std::string valid = comparable(name);
  return includes(valid, typed) || includes(typed, valid) ||
         edit_distance(typed, valid) <= std::max<std::size_t>(2, typed.size() / 2);
}

}  // namespace

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

bool includes(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kSpace) - first + 1));
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (from.empty()) return text;
  std::string replaced;
  std::size_t done = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done == 0) return text;
  replaced.append(text, done);
  return replaced;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty()) {
    const auto end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

Strings words_of(std::string_view text) {
  return filtered(split(text, ' '), [](const std::string& word) { return !word.empty(); });
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string first_few(Strings names, std::size_t most) {
  if (names.size() <= most) return join(names, ", ");
  const std::size_t others = names.size() - most;
  names.resize(most);
  return join(names, ", ") + " and " + std::to_string(others) + " more";
}

std::string first_line(std::string_view text) { return trim(text.substr(0, text.find('\n'))); }

std::string gist_of(std::string_view reason) {
  const std::string line = first_line(reason);
  return ends_with(line, ":") ? line.substr(0, line.size() - 1) : line;
}

std::string last_lines(std::string_view text, std::size_t count) {
  Strings lines = split(trim(text), '\n');
  if (lines.size() > count) {
    lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(count));
  }
  return join(lines, "\n");
}

std::string counted(std::size_t count, std::string_view noun) {
  const char* plural = ends_with(noun, "s") || ends_with(noun, "ch") ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string slugify(std::string_view text) {
  std::string slug;
  for (const char letter : lower_case(text)) {
    if (is_letter_or_digit(letter)) {
      slug += letter;
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  if (!slug.empty() && slug.back() == '-') slug.pop_back();
  return slug;
}

std::string short_hash(std::string_view text) {
  std::uint32_t hash = 2166136261U;  // FNV-1a
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return fmt::format("{:08x}", hash);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const bool control = std::iscntrl(static_cast<unsigned char>(letter)) != 0;
    if (!control || letter == '\n' || letter == '\t') shown += letter;
  }
  return shown;
}

Strings split_words(const std::string& line) {
  using Quoting = boost::escaped_list_separator<char>;
  Strings words;
  for (const auto& word : boost::tokenizer<Quoting>(line, Quoting("", " ", "\"'"))) {
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

std::string shell_line(const Strings& arguments) {
  const auto is_plain = [](char letter) {
    return is_letter_or_digit(letter) || contains(std::string_view("_-+=/.,:@%"), letter);
  };
  Strings words;
  for (const auto& argument : arguments) {
    const bool plain = !argument.empty() && all_of(argument, is_plain);
    words.push_back(plain ? argument : "'" + replace_all(argument, "'", "'\\''") + "'");
  }
  return join(words, " ");
}

Strings nearest(std::string_view word, Strings valid, std::size_t count) {
  const std::string wanted = comparable(word);
  std::vector<std::pair<std::size_t, std::size_t>> ranks;
  ranks.reserve(valid.size());
  for (const auto& name : valid)
    ranks.emplace_back(edit_distance(wanted, comparable(name)), ranks.size());
  std::sort(ranks.begin(), ranks.end());
  Strings found(std::min(count, valid.size()));
  for (std::size_t index = 0; index < found.size(); ++index)
    found[index] = std::move(valid[ranks[index].second]);
  return found;
}

std::string unknown_name(std::string_view kind, std::string_view word, const Strings& valid) {
  constexpr std::size_t kMostListed = 20;
  std::string message = fmt::format("unknown {} '{}{}'", kind, word.substr(0, kLongestName),
                                    word.size() > kLongestName ? "..." : "");
  if (valid.empty()) return message;
  const std::string guess = nearest(word, valid, 1).front();
  const std::string list = fmt::format(" (valid: {})", join(valid, ", "));
  // With no guess the list is the only help, so a longer one is shown.
  if (!is_like(word, guess)) return valid.size() <= 2 * kMostListed ? message + list : message;
  message += fmt::format("; did you mean '{}'?", guess);
  return valid.size() > 1 && valid.size() <= kMostListed ? message + list : message;
}

std::size_t position_of(std::string_view kind, const std::string& word, const Strings& valid) {
  if (!contains(valid, word)) throw BadInput(unknown_name(kind, word, valid));
  return std::find(valid.begin(), valid.end(), word) - valid.begin();
}

Strings differing_keys(const StringMap& one, const StringMap& other) {
  StringMap both = one;
  both.insert(other.begin(), other.end());
  Strings keys;
  for (const auto& [key, unused] : both) {
    if (one.count(key) != other.count(key) || lookup(one, key) != lookup(other, key))
      keys.push_back(key);
  }
  return keys;
}

std::string lookup(const StringMap& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::string() : found->second;
}

}  // namespace perfrepro
