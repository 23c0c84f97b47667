#include "support/withheld_values.hpp"

#include <fmt/format.h>
#include <regex.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cctype>
#include <mutex>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "value_patterns.hpp"

namespace perfrepro {
namespace {

constexpr const char* kEllipsis = "...";

/// A POSIX extended expression, which is also what CMake's are.
class Pattern {
 public:
  explicit Pattern(const char* expression) { regcomp(&compiled_, expression, REG_EXTENDED); }
  ~Pattern() { regfree(&compiled_); }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;

  /// The whole match and its first groups, or nothing.
  [[nodiscard]] std::optional<std::array<regmatch_t, 4>> find(const char* text) const {
    std::array<regmatch_t, 4> groups{};
    if (regexec(&compiled_, text, groups.size(), groups.data(), 0) != 0) return std::nullopt;
    return groups;
  }
  [[nodiscard]] bool matches(const std::string& text) const {
    return !includes(text, {"\0", 1}) && find(text.c_str());
  }

 private:
  regex_t compiled_{};
};

Strings asked_to_share;

/// Results are read on several threads.
std::mutex withheld_mutex;
/// `key=value` by placeholder.
StringMap withheld_entries;

std::string value_of(const std::string& entry) { return entry.substr(entry.find('=') + 1); }

bool is_free_text(const std::string& key) { return starts_with(key, "env.") || key == "git.build"; }

bool is_placeholder(const std::string& value) {
  static const Pattern placeholder("^[.]{3}[0-9a-f]{4}$");
  return placeholder.matches(value);
}

/// Enough to tell values apart, and too little to find one by trying.
std::string placeholder_for(const std::string& entry) {
  return kEllipsis + short_hash(entry).substr(0, 4);
}

/// A short value would also be found inside ordinary words.
bool stands_at(const std::string& text, std::size_t at, const std::string& value) {
  constexpr std::size_t kShortestUnique = 8;
  const auto is_in_word = [&](std::size_t place) {
    return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
  };
  return text.compare(at, value.size(), value) == 0 &&
         (value.size() >= kShortestUnique ||
          !(is_in_word(at - 1) || is_in_word(at + value.size())));
}

/// A short option may have its value attached, and a key such as base64 may hold '='.
std::string shared_word(const std::string& word, const std::string& before) {
  static const Pattern option("^(--|--[A-Za-z][A-Za-z0-9_.-]*|-[A-Za-z])$");
  static const Pattern name("^-*[A-Za-z_][A-Za-z0-9_.-]*$");
  static const Pattern script("^[^-][^ =:@]*[.](py|sh|ipynb)$");
  static const Pattern launcher("^(python[0-9.]*|torchrun|pytest|bash|sh|run|launch)$");
  if (option.matches(word) || launcher.matches(word) || is_harmless(before, word)) return word;
  if (script.matches(word)) return fs::path(word).filename();
  const std::string start = word.substr(0, word.find('='));
  if (start != word && name.matches(start)) {
    if (!value_of(word).empty() && is_harmless(start, value_of(word))) return word;
    if (starts_with(start, "--")) return start + '=' + kEllipsis;
  }
  return kEllipsis;
}

}  // namespace

void ask_to_share(const std::string& list) {
  asked_to_share.clear();
  for (const auto& word : split(list, ',')) {
    const std::string what = trim(word);
    if (!what.empty() && what != "output" && what != "arguments" && !is_free_text(what)) {
      throw BadInput(
          unknown_name("value of --share", what, {"output", "arguments", "env.NAME", "git.build"}));
    }
    asked_to_share.push_back(what);
  }
}

bool is_asked_to_share(const std::string& what) { return contains(asked_to_share, what); }

bool is_harmless(const std::string& name, const std::string& value) {
  static const Pattern harmless(kHarmlessValuePattern);
  static const Pattern secret(kSecretNumberPattern);
  const std::string entry = lower_case(name + '=' + value);
  return harmless.matches(entry) && !secret.matches(entry);
}

std::string withhold(const std::string& key, const std::string& value) {
  if (!is_free_text(key) || is_placeholder(value) || is_harmless(key, value) ||
      is_asked_to_share(key))
    return value;
  const std::string entry = key + '=' + value;
  const std::lock_guard lock(withheld_mutex);
  for (std::string salted = entry;; salted += '\'') {
    const auto [place, is_new] = withheld_entries.emplace(placeholder_for(salted), entry);
    if (place->second == entry) return place->first;
  }
}

std::string withhold_in_stack(const std::string& text) {
  static const Pattern piece("(^|[,@])[ \t]*(env[.][^=, \t]+|git[.]build)[ \t]*=((\\\\,|[^,])*)");
  std::string shown;
  const char* rest = text.c_str();
  while (const auto groups = piece.find(rest)) {
    const auto& [whole, start, key, written] = *groups;
    const std::string as_written(rest + written.rm_so, rest + written.rm_eo);
    const std::string value = trim(replace_all(as_written, "\\,", ","));
    const std::string kept = withhold({rest + key.rm_so, rest + key.rm_eo}, value);
    shown += std::string(rest, rest + written.rm_so) + (kept == value ? as_written : kept);
    rest += whole.rm_eo;
  }
  return shown + rest;
}

bool is_same_value(const std::string& key, const std::string& one, const std::string& other) {
  return one == other || placeholder_for(key + '=' + one) == other ||
         one == placeholder_for(key + '=' + other);
}

std::string real_value(const std::string& key, const std::string& value) {
  if (!is_placeholder(value)) return value;
  const std::lock_guard lock(withheld_mutex);
  const std::string entry = lookup(withheld_entries, value);
  if (starts_with(entry, key + '=')) return value_of(entry);
  throw BadInput(fmt::format(
      "{}={} stands for a value that was left out of a file: write the value itself", key, value));
}

void recall_withheld_values(const std::string& cmake_cache) {
  static const Pattern record("^PERFREPRO_WITHHELD_([0-9a-f]{4})(:INTERNAL)?=(([0-9a-f]{2})+)$");
  Strings lines = split(cmake_cache, '\n');
  for (char** entry = environ; *entry != nullptr; ++entry) lines.emplace_back(*entry);
  const std::lock_guard lock(withheld_mutex);
  for (const auto& line : lines) {
    if (const auto groups = record.find(line.c_str())) {
      withheld_entries.emplace(kEllipsis + line.substr((*groups)[1].rm_so, 4),
                               boost::algorithm::unhex(value_of(line)));
    }
  }
}

std::string with_placeholders(const std::string& text) {
  // Backwards, so that a value goes before any that it begins with.
  std::map<std::string, std::string, std::greater<>> placeholders;
  const std::lock_guard lock(withheld_mutex);
  for (const auto& [placeholder, entry] : withheld_entries) {
    placeholders[placeholder] = placeholder;
    for (const auto& line : split(value_of(entry), '\n')) {
      if (!trim(line).empty()) placeholders[trim(line)] = placeholder;
    }
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size();) {
    const auto found =
        find_if(placeholders, [&](const auto& one) { return stands_at(text, at, one.first); });
    shown += found == placeholders.end() ? text.substr(at, 1) : found->second;
    at += found == placeholders.end() ? 1 : found->first.size();
  }
  return shown;
}

std::string with_real_values(std::string text) {
  const std::lock_guard lock(withheld_mutex);
  for (const auto& [placeholder, entry] : withheld_entries)
    text = replace_all(std::move(text), placeholder, replace_all(value_of(entry), ",", "\\,"));
  return text;
}

Strings shared_command(const Strings& words) {
  if (words.empty() || is_asked_to_share("arguments")) return words;
  // Code is taken to be in the working folder, and a program from a bin/ on the PATH.
  const bool is_local = includes(words[0], "/") && !includes(words[0], "bin/");
  Strings shared = {(is_local ? "./" : "") + fs::path(words[0]).filename().string()};
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& before = words[at - 1];
    const bool is_module = at > 1 && before == "-m" && starts_with(shared[at - 2], "python");
    shared.push_back(is_module ? words[at]
                               : shared_word(words[at], includes(before, "=") ? "" : before));
  }
  return shared;
}

}  // namespace perfrepro
