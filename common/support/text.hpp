#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/ranges.hpp"

namespace perfrepro {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
bool includes(std::string_view text, std::string_view part);
/// Where the next of these letters is, or else the end of the text.
inline std::size_t next_of(std::string_view text, std::string_view letters, std::size_t from) {
  return std::min(text.find_first_of(letters, from), text.size());
}
std::string trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
Strings split(std::string_view text, char separator);
/// Between spaces, however many.
Strings words_of(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
/// "a, b and 3 more".
std::string first_few(Strings names, std::size_t most);
std::string first_line(std::string_view text);
/// A reason's first line, without the colon that leads on to a log.
std::string gist_of(std::string_view reason);
std::string last_lines(std::string_view text, std::size_t count);

/// "1 case", "2 cases", "2 processes".
std::string counted(std::size_t count, std::string_view noun);

/// Lower-case letters and digits with single dashes between them.
std::string slugify(std::string_view text);

/// Eight hexadecimal digits that are the same on every machine, for folder names.
std::string short_hash(std::string_view text);

/// Without the control characters that would steer a terminal; line ends and tabs stay.
std::string printable(std::string_view text);

/// Arguments as one line that a POSIX shell reads back as the same arguments.
std::string shell_line(const Strings& arguments);

/// The words of a command line. Quotes group them, and nothing is expanded.
Strings split_words(const std::string& line);

/// The valid words by their likeness to a misspelt one, nearest first.
Strings nearest(std::string_view word, Strings valid, std::size_t count);

/// "unknown key 'limt'; did you mean 'limit'? (valid: ...)".
std::string unknown_name(std::string_view kind, std::string_view word, const Strings& valid);

/// The value under a key, or the empty string.
std::string lookup(const StringMap& map, const std::string& key);
/// Those that only one has, or that have different values.
Strings differing_keys(const StringMap& one, const StringMap& other);

/// The position of a word among the valid ones. Throws BadInput with `unknown_name`.
std::size_t position_of(std::string_view kind, const std::string& word, const Strings& valid);

template <class Enum>
Enum parse_name(std::string_view kind, const std::string& word) {
  return static_cast<Enum>(position_of(kind, word, names_of(Enum{})));
}

/// For an enumeration whose `names_of` lists its names in order.
template <class Enum, class = decltype(names_of(Enum{}))>
const std::string& name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

}  // namespace perfrepro
