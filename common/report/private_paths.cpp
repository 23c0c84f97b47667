#include "report/private_paths.hpp"

#include <optional>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace scanning {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_one_of(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

/// Letters of any script count.
bool is_alphanumeric(char letter) {
  return is_digit(letter) || is_upper(letter) || is_lower(letter) || (letter & 0x80) != 0;
}

/// Whether a word is in a list that has a space before and after each of its words.
bool is_listed(std::string_view list, std::string_view word) {
  return !word.empty() && !includes(word, " ") && includes(list, " " + std::string(word) + " ");
}

/// A line end outside the text, so that callers need not check their bounds.
char letter_at(std::string_view text, std::size_t at) { return at < text.size() ? text[at] : '\n'; }

/// The end of the run of letters, digits and `others` that begins at `from`.
std::size_t end_of_word(std::string_view text, std::size_t from, std::string_view others) {
  while (is_alphanumeric(letter_at(text, from)) || is_one_of(others, letter_at(text, from))) ++from;
  return from;
}

/// The end, moved back before the punctuation of the sentence.
std::size_t before_punctuation(std::string_view text, std::size_t from, std::size_t end) {
  while (end > from && is_one_of(".,;:!?)]}", text[end - 1])) --end;
  return end;
}

/// The text up to `end` is shown as `shown`, or as it is.
struct Piece {
  std::size_t end = 0;
  std::optional<std::string> shown = {};
};

/// Asks `piece_at` at the start, and again wherever its last answer ended.
template <class Find>
std::string rewrite(std::string_view text, const Find& piece_at) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const Piece piece = piece_at(text, at);
    const std::size_t end = std::max(piece.end, at + 1);
    result += piece.shown ? *piece.shown : text.substr(at, end - at);
    at = end;
  }
  return result;
}

constexpr const char* kRedacted = "...";
constexpr std::size_t kLongestPath = 4096;
constexpr std::string_view kCodeEndings = " so py cpp hpp h cu json log ";
constexpr std::string_view kDataEndings =
    " pt pth ckpt bin safetensors onnx npy npz pkl h5 csv tsv parquet jsonl txt yml yaml toml cfg "
    "ini gz zip tar whl jpg jpeg png wav ipynb sh c cc cuh html xml ";

bool has_ending(std::string_view endings, std::string_view word) {
  const std::size_t dot = word.rfind('.');
  return dot != std::string_view::npos && is_listed(endings, word.substr(dot + 1));
}

/// Without the line number of `model.py:12`.
std::string_view without_line(std::string_view word) {
  const std::size_t colon = word.find(':', word.rfind('/') + 1);
  return is_digit(letter_at(word, colon + 1)) && colon != std::string_view::npos
             ? word.substr(0, colon)
             : word;
}

bool ends_in_a_file(std::string_view word) {
  return has_ending(kCodeEndings, word) || has_ending(kDataEndings, word) || includes(word, ".so.");
}

std::string_view path_word(std::string_view text, std::size_t from) {
  std::size_t end = from;
  // In a stack, a variable may follow the path.
  while (!is_one_of(" \t\r\n\"`<>", letter_at(text, end)) && text.substr(end, 5) != ",env." &&
         (text[end] != '\'' || is_alphanumeric(letter_at(text, end + 1))))
    ++end;
  return without_line(text.substr(from, before_punctuation(text, from, end) - from));
}

bool starts_a_path(std::string_view text) {
  if (starts_with(text, "/")) return !is_one_of(" \t\n'\"`)>=,", letter_at(text, 1));
  if (starts_with(text, "~"))
    return !is_digit(letter_at(text, 1)) && letter_at(text, end_of_word(text, 1, "_-")) == '/';
  return starts_with(text, "./") || starts_with(text, "../") ||
         (is_upper(letter_at(text, 0)) && text.substr(1, 2) == ":\\");
}

/// Nothing marks the end of a path that has spaces and no quotes. It goes on to a later word of
/// its clause that looks like a part of it, or with which it exists on this machine.
std::size_t end_of_bare_path(std::string_view text, std::size_t start) {
  constexpr int kMostWordsAhead = 4;
  constexpr std::string_view kLinkingWords =
      " and or is was has than on in for to with against but of from at by as ";
  std::size_t end = start + path_word(text, start).size();
  std::size_t at = end;
  bool is_prose = false;
  for (int ahead = 0; ahead < kMostWordsAhead && at - start < kLongestPath; ++ahead) {
    if (letter_at(text, at) == ')') ++at;
    if (letter_at(text, at) != ' ' || ends_in_a_file(text.substr(start, end - start))) break;
    const std::string_view word = path_word(text, at + 1);
    if (word.empty() || starts_a_path(word) || includes(word, "://")) break;
    at += 1 + word.size();
    const auto slashes = std::count(word.begin(), word.end(), '/');
    // After a linking word, one slash is more likely that of a case, such as conv2d/forward.
    const bool looks_like_part =
        is_prose ? slashes > 1 || (slashes == 1 && (ends_in_a_file(word) || is_upper(word[0])))
                 : slashes > 0 || ends_in_a_file(word) || (ahead == 0 && is_upper(word[0]));
    std::error_code unreadable;
    if (looks_like_part || fs::exists(text.substr(start, at - start), unreadable)) {
      end = at;
      ahead = -1;
      is_prose = false;
    } else {
      is_prose = is_prose || is_listed(kLinkingWords, word);
    }
  }
  return end;
}

Piece hidden_path(std::string_view text, std::size_t start, std::size_t end) {
  const std::string_view path = text.substr(start, end - start);
  const std::size_t slash = path.find_last_of("/\\");
  const std::string file(slash == std::string_view::npos ? "" : path.substr(slash + 1));
  const bool is_code =
      (includes(file, ".so.") || has_ending(kCodeEndings, file)) && !includes(file, " ");
  return {end, is_code ? std::string(kRedacted) + "/" + file : kRedacted};
}

/// What stands between the quote before `at` and its partner, if there is one.
std::string_view quoted_at(std::string_view text, std::size_t at) {
  const char quote = letter_at(text, at - 1);
  if (!is_one_of("'\"`", quote) || is_alphanumeric(letter_at(text, at - 2))) return {};
  const std::string_view rest = text.substr(at, kLongestPath);
  for (std::size_t end = 0; letter_at(rest, end) != '\n'; ++end) {
    if (rest[end] == quote && !is_alphanumeric(letter_at(rest, end + 1)))
      return rest.substr(0, end);
  }
  return {};
}

/// Unlike a case's name, it ends in a file's name or has several folders.
bool is_relative_path(std::string_view word, bool is_quoted) {
  if (!includes(word, "/") || starts_with(word, kRedacted) || includes(word, "://")) return false;
  return ends_in_a_file(word) || (is_quoted && std::count(word.begin(), word.end(), '/') > 1);
}

Piece path_at(std::string_view text, std::size_t at) {
  if (text.substr(at, 4) == ":///") return {at + 3};
  if (text.substr(at, 3) == "://") return {next_of(text, " \t\n'\"`", at)};
  const std::string_view quoted = quoted_at(text, at);
  const char before = letter_at(text, at - 1);
  // A compiler's option, such as -I, stands right before its path.
  if (text[at] == '-' && is_upper(letter_at(text, at + 1)) && letter_at(text, at + 2) == '/')
    return {at + 2};
  const bool is_closing_tag =
      before == '<' && letter_at(text, end_of_word(text, at + 1, "")) == '>';
  if (starts_a_path(text.substr(at)) && !is_closing_tag && !is_one_of(")]%*", before))
    return hidden_path(text, at, quoted.empty() ? end_of_bare_path(text, at) : at + quoted.size());
  const bool is_missing_file = ends_with(text.substr(0, at), "file or directory: '") &&
                               includes(quoted, "/") && !starts_with(quoted, kRedacted);
  // Backquotes hold commands.
  if (before != '`' && !includes(quoted, " /") && !includes(quoted, "=/") &&
      (is_missing_file || is_relative_path(quoted, true)))
    return hidden_path(text, at, at + quoted.size());
  const std::size_t end = end_of_word(text, at, "_-.+/");
  const std::size_t path_end = before_punctuation(text, at, end);
  return is_relative_path(text.substr(at, path_end - at), false) ? hidden_path(text, at, path_end)
                                                                 : Piece{end};
}

}  // namespace
}  // namespace scanning

std::string without_path(const std::string& text, const std::string& path) {
  if (!includes(text, path)) return text;
  using namespace scanning;
  return rewrite(text, [&](std::string_view all, std::size_t at) {
    const std::size_t end = at + path.size();
    const bool is_whole = all.substr(at, path.size()) == path &&
                          !is_alphanumeric(letter_at(all, at - 1)) &&
                          !is_alphanumeric(letter_at(all, end));
    // It stays a path, so that whatever lies below it is dropped as well.
    return is_whole ? Piece{end, path[0] == '/' ? "/_" : kRedacted} : Piece{};
  });
}

std::string without_paths(const std::string& text) {
  return scanning::rewrite(text, scanning::path_at);
}

}  // namespace perfrepro
