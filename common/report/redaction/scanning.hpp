#pragma once

#include <cctype>
#include <optional>
#include <string>

#include "support/text.hpp"

namespace perfrepro::scanning {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
inline bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
inline bool is_one_of(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

/// Letters of any script count.
inline bool is_alphanumeric(char letter) {
  return is_digit(letter) || is_upper(letter) || is_lower(letter) || (letter & 0x80) != 0;
}

/// Whether a word is in a list that has a space before and after each of its words.
inline bool is_listed(std::string_view list, std::string_view word) {
  return !word.empty() && !includes(word, " ") && includes(list, " " + std::string(word) + " ");
}

/// A line end outside the text, so that callers need not check their bounds.
inline char letter_at(std::string_view text, std::size_t at) {
  return at < text.size() ? text[at] : '\n';
}

inline std::size_t next_of(std::string_view text, std::string_view letters, std::size_t from) {
  return std::min(text.find_first_of(letters, from), text.size());
}

/// The end of the run of letters, digits and `others` that begins at `from`.
inline std::size_t end_of_word(std::string_view text, std::size_t from, std::string_view others) {
  while (is_alphanumeric(letter_at(text, from)) || is_one_of(others, letter_at(text, from))) ++from;
  return from;
}

/// The end, moved back before the punctuation of the sentence.
inline std::size_t before_punctuation(std::string_view text, std::size_t from, std::size_t end) {
  while (end > from && is_one_of(".,;:!?)]}", text[end - 1])) --end;
  return end;
}

/// The text up to `end` is shown as `shown`, or as it is.
struct Span {
  std::size_t end = 0;
  std::optional<std::string> shown = {};
};

/// Asks `span_at` at the start, and again wherever its last answer ended.
template <class Find>
std::string rewrite(std::string_view text, const Find& span_at) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const Span span = span_at(text, at);
    const std::size_t end = std::max(span.end, at + 1);
    result += span.shown ? *span.shown : text.substr(at, end - at);
    at = end;
  }
  return result;
}

}  // namespace perfrepro::scanning
