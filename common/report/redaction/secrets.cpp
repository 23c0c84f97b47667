#include "report/redaction/redaction.hpp"
#include "report/redaction/scanning.hpp"

namespace perfrepro {
namespace scanning {
namespace {

/// The lower-case words of `env.HF_TOKEN`, `--api-key` or `accessToken`.
Strings words_of_name(std::string_view name) {
  std::string spaced;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (is_upper(name[at]) && is_lower(letter_at(name, at - 1))) spaced += '-';
    spaced += name[at];
  }
  return split(slugify(spaced), '-');
}

/// Generated keys switch between digits and the two cases far more often than any name does.
bool looks_random(std::string_view word) {
  constexpr std::size_t kShortest = 20;
  if (word.size() < kShortest) return false;
  const auto kind = [](char letter) { return is_digit(letter) ? 0 : is_upper(letter) ? 1 : 2; };
  std::size_t switches = 0;
  for (std::size_t at = 1; at < word.size(); ++at)
    switches += kind(word[at]) != kind(word[at - 1]) ? 1 : 0;
  const auto has = [&](auto test) { return std::any_of(word.begin(), word.end(), test); };
  return has(is_digit) && has(is_upper) && has(is_lower) && !includes(word, "_") &&
         !includes(word, ".") && !includes(word, "-") && 2 * switches >= word.size();
}

bool has_form_of_token(std::string_view word) {
  constexpr std::size_t kShortestRest = 16;
  // Models and functions are named hf_Bert and hf_hub_download.
  if (starts_with(word, "hf_"))
    return end_of_word(word, 3, "") >= 3 + kShortestRest &&
           word.find('_', 3) == std::string_view::npos;
  for (const std::string_view prefix :
       {"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "sk-", "xoxb-", "xoxp-",
        "pypi-", "npm_", "nvapi-", "AKIA", "ASIA", "AIza", "eyJ", "ya29."}) {
    if (starts_with(word, prefix) && word.size() >= prefix.size() + kShortestRest) return true;
  }
  return looks_random(word);
}

/// Hides the value that begins at `value`, and shows the text from `at` up to it.
Span with_value_hidden(std::string_view text, std::size_t at, std::size_t value) {
  const char quote = letter_at(text, value);
  std::size_t end = value;
  if (is_one_of("'\"", quote)) {
    for (end = ++value;
         !is_one_of({&quote, 1}, letter_at(text, end)) && letter_at(text, end) != '\n'; ++end)
      end += text[end] == '\\' ? 1 : 0;
  } else {
    const std::size_t scheme = end_of_word(text, value, "");
    if (is_listed(" bearer basic token ", lower_case(text.substr(value, scheme - value))) &&
        letter_at(text, scheme) == ' ')
      end = scheme + 1;
    // A stack's next key follows a comma, unless that has a backslash before it.
    for (; !is_one_of(" \t\r\n'\"`,", letter_at(text, end)); ++end)
      end += text[end] == '\\' ? 1 : 0;
    end = std::min(end, text.size());
    if (end > value && is_one_of(":;)", text[end - 1])) --end;
  }
  end = std::min(end, text.size());
  if (end == value) return {value};
  return {end, std::string(text.substr(at, value - at)) + kRedacted};
}

Span secret_at(std::string_view text, std::size_t at) {
  if (text.substr(at, 11) == "-----BEGIN ") {
    const std::size_t last = text.find("-----END ", at);
    return {last == std::string_view::npos ? text.size() : next_of(text, "\n", last), kRedacted};
  }
  const std::size_t end = end_of_word(text, at, "_-.");
  if (end == at) return {};
  const std::string_view word = text.substr(at, end - at);
  if (has_form_of_token(word)) return {before_punctuation(text, at, end), kRedacted};
  if (letter_at(text, at - 1) == '/') return {end};  // a case, such as llm/first_token

  std::size_t next = end + (is_one_of("'\"", letter_at(text, end)) ? 1 : 0);
  const bool has_space = letter_at(text, next) == ' ';
  next += has_space ? 1 : 0;
  const char sign = letter_at(text, next);
  if ((sign == '=' || sign == ':') && letter_at(text, next + 1) != sign) {
    const bool names_place =
        (sign == '=' || is_one_of("'\"", letter_at(text, end))) && names_a_host_or_user(word);
    if (!names_a_secret(word) && !names_place) return {end};
    const bool is_spaced = (has_space || sign == ':') && letter_at(text, next + 1) == ' ';
    return with_value_hidden(text, at, next + (is_spaced ? 2 : 1));
  }
  const bool takes_value =
      has_space && next == end + 1 &&
      (word == "Bearer" ||
       ((starts_with(word, "--") || is_one_of("'\"", sign)) && names_a_secret(word)));
  return takes_value ? with_value_hidden(text, at, next) : Span{end};
}

}  // namespace
}  // namespace scanning

bool names_a_secret(std::string_view name) {
  using namespace scanning;
  const Strings words = words_of_name(name);
  if (words.empty()) return false;
  for (const auto& word : words) {
    if (is_listed(" secret secrets credential credentials passphrase authorization cookie apikey ",
                  word) ||
        ends_with(word, "password") || ends_with(word, "passwd"))
      return true;
  }
  // Models have tokens, keys and passes too, but not in capitals as variables have.
  const bool is_variable =
      starts_with(name, "env.") || std::none_of(name.begin(), name.end(), is_lower);
  const std::string& last = words.back();
  if (is_variable) {
    return contains(words, "token") || ends_with(last, "token") || ends_with(last, "key") ||
           (words.size() > 1 && is_listed(" pass pw pwd pat auth dsn ", last));
  }
  if (words.size() == 1) return last == "token" || last == "auth" || last == "pwd";
  return (last == "token" || last == "key") &&
         is_listed(" api access auth private session refresh bearer license hf hub github gitlab ",
                   words[words.size() - 2]);
}

bool names_a_host_or_user(std::string_view name) {
  using namespace scanning;
  const Strings words = words_of_name(name);
  return !words.empty() &&
         is_listed(" host hosts hostname addr endpoint proxy server nodelist user username ",
                   words.back());
}

std::string without_secrets(const std::string& text) {
  using namespace scanning;
  return rewrite(text, secret_at);
}

}  // namespace perfrepro
