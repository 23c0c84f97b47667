#include "report/sharing.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "model/stack_text.hpp"
#include "report/redaction/redaction.hpp"
#include "report/redaction/scanning.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

using PrivateValues = std::set<std::string>;

const Strings& private_names() {
  static const Strings names = [] {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const std::string full = host.data();
    const passwd* account = getpwuid(getuid());
    return Strings{full, full.substr(0, full.find('.')), account != nullptr ? account->pw_name : "",
                   environment_variable("USER")};
  }();
  return names;
}

/// Only as whole words.
std::string without_words(std::string text, const std::string& word) {
  if (word.empty() || !includes(text, word)) return text;
  using namespace scanning;
  return rewrite(text, [&](std::string_view all, std::size_t at) {
    const std::size_t end = at + word.size();
    const bool is_whole = all.substr(at, word.size()) == word &&
                          !is_alphanumeric(letter_at(all, at - 1)) &&
                          !is_alphanumeric(letter_at(all, end));
    // A path stays one, so that whatever lies below it is dropped as well.
    return is_whole ? Span{end, word[0] == '/' ? "/_" : kRedacted} : Span{};
  });
}

bool is_switch_or_count(const std::string& value) {
  constexpr std::size_t kMostDigits = 3;
  return (value.size() <= kMostDigits &&
          std::all_of(value.begin(), value.end(), scanning::is_digit)) ||
         scanning::is_listed(" true false on off yes no none ", lower_case(value));
}

/// An absolute path with no spaces is found by its form.
void note_path(PrivateValues& values, const std::string& path) {
  const bool has_letters = path.find_first_not_of("./~") != std::string::npos;
  if (has_letters && includes(path, starts_with(path, "/") ? " " : "/")) values.insert(path);
}

void note_variable(PrivateValues& values, const std::string& key, const std::string& value) {
  // A shorter one would be found in harmless text.
  constexpr std::size_t kShortest = 4;
  if (!starts_with(key, "env.")) return;
  if (starts_with(value, "/")) return note_path(values, value);
  if (value.size() >= kShortest && !is_switch_or_count(value) &&
      (names_a_secret(key) || names_a_host_or_user(key)))
    values.insert({value, replace_all(value, ",", "\\,")});
}

/// A word that is not known to be a stack may be a case's name, so its path must exist.
void note_stack(PrivateValues& values, const std::string& stack, bool is_known_stack) {
  std::error_code unreadable;
  try {
    const StackParts parts = split_stack(stack);
    if (is_known_stack || fs::is_directory(parts.head, unreadable)) note_path(values, parts.head);
    for (const auto& [key, value] : parts.keys) {
      note_variable(values, key, value);
      note_path(values, value);
    }
  } catch (const BadInput&) {
    if (is_known_stack) note_path(values, stack);
  }
}

/// Calls `take` for each word with the name that its value goes by, as `--token x` and `TOKEN=x`
/// have one, with the part of the word before the value, and with the value.
template <class Take>
void for_each_value(const Strings& words, const Take& take) {
  std::string option;
  for (const auto& word : words) {
    const std::size_t sign = word.find('=');
    const bool is_named = sign != std::string::npos && sign < word.find_first_of(" /:");
    if (!option.empty() && !starts_with(word, "--") &&
        (!is_named || names_a_secret(option) || names_a_host_or_user(option))) {
      take(option, "", word);
    } else if (is_named) {
      take(word.substr(0, sign), word.substr(0, sign + 1), word.substr(sign + 1));
    } else {
      take("", "", word);
    }
    option = starts_with(word, "-") && !is_named ? word : "";
  }
}

void note_arguments(PrivateValues& values, const Strings& words) {
  for_each_value(words, [&](const std::string& name, const std::string&, const std::string& value) {
    note_variable(values, "env." + name, value);
  });
}

PrivateValues& private_values() {
  static PrivateValues values = [] {
    PrivateValues found;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry;
      const std::size_t sign = text.find('=');
      if (sign != std::string::npos)
        note_variable(found, "env." + text.substr(0, sign), text.substr(sign + 1));
    }
    const Strings arguments = split(try_read_file("/proc/self/cmdline").value_or(""), '\0');
    for (const auto& argument : arguments) {
      note_stack(found,
                 starts_with(argument, "--") ? argument.substr(argument.find('=') + 1) : argument,
                 /*is_known_stack=*/false);
      if (const auto at = argument.find('@'); at != std::string::npos)
        note_stack(found, argument.substr(at + 1), /*is_known_stack=*/false);
    }
    note_arguments(found, {std::find(arguments.begin(), arguments.end(), "--"), arguments.end()});
    return found;
  }();
  return values;
}

}  // namespace

std::string anonymous(const std::string& text) {
  // URLs go first, since a known value in one would otherwise be taken for the whole of it.
  std::string shown = without_private_urls(text);
  // Backwards, so that a value goes before any that it begins with.
  std::for_each(private_values().rbegin(), private_values().rend(),
                [&](const std::string& value) { shown = without_words(std::move(shown), value); });
  shown = without_paths(without_hosts(without_secrets(shown)));
  for (const auto& name : private_names()) shown = without_words(std::move(shown), name);
  return shown;
}

std::string shared_value(const std::string& key, const std::string& value) {
  const bool is_place =
      starts_with(key, kPackageKey) && value.find_first_of("/:") != std::string::npos;
  if (is_place || key == "label" || key == "workload") return anonymous(value);
  if (!starts_with(key, "env.") || is_switch_or_count(value)) return value;
  if (names_a_secret(key) || names_a_host_or_user(key)) return kRedacted;
  // The whole value is one path here, whatever spaces it holds.
  const bool is_path = includes(value, "/") && !includes(value, "://");
  return is_path ? replace_all(without_paths("\"/" + replace_all(value, "\"", "") + "\""), "\"", "")
                 : anonymous(value);
}

Strings shared_arguments(const Strings& words) {
  Strings shared;
  for_each_value(
      words, [&](const std::string& name, const std::string& start, const std::string& value) {
        const bool is_program = !shared.empty() && shared.back() == "--";
        std::string shown = name == "--figure" || name == "-c" ? anonymous(value)
                                                               : shared_value("env." + name, value);
        // Code is taken to be in the working directory, as a Python file is.
        if (is_program && start.empty() && includes(value, "/")) {
          const std::string file = anonymous(fs::path(value).filename());
          shown = starts_with(file, "python") || includes(value, "bin/") ? file : "./" + file;
        } else if (starts_with(shown, ".../")) {
          shown.erase(0, shown.find('/') + 1);
        }
        shared.push_back(start + shown);
      });
  return shared;
}

PrivateValuesOf::PrivateValuesOf(const Overview& overview) : before_(private_values()) {
  PrivateValues& values = private_values();
  for (const auto& column : overview.columns)
    note_stack(values, column.stack->stack, /*is_known_stack=*/true);
  for (const auto& [key, row] : overview.environment_rows(/*only_differing=*/false)) {
    for (const auto& value : row) note_variable(values, key, value);
  }
  for (const auto& outcome : overview.outcomes) {
    for (const auto& [name, file] :
         outcome.run != nullptr ? outcome.run->workload_files : outcome.comparison->workload_files)
      note_path(values, fs::path(file).parent_path());
    note_arguments(values, outcome.provenance->workload_command);
    if (outcome.comparison != nullptr && outcome.comparison->workloads)
      note_path(values, fs::path(outcome.comparison->workloads->first.path).parent_path());
  }
}

PrivateValuesOf::PrivateValuesOf(std::initializer_list<const MeasuredStack*> stacks)
    : before_(private_values()) {
  for (const auto* stack : stacks) {
    note_stack(private_values(), stack->stack, /*is_known_stack=*/true);
    for (const auto& [key, value] : stack->environment.settings)
      note_variable(private_values(), key, value);
  }
}

PrivateValuesOf::~PrivateValuesOf() { private_values() = std::move(before_); }

std::string portable_stack(const MeasuredStack& stack) {
  const Environment& loaded = stack.environment;
  StackParts parts;
  try {
    parts = split_stack(stack.stack);
  } catch (const BadInput&) {
    return anonymous(stack.stack);  // from a later release, with keys that this one lacks
  }
  const bool is_local = parts.head == kCurrentStack || includes(parts.head, "/");
  if (!loaded.fact(Fact::torch).empty() &&
      (is_local || (parts.head.empty() && parts.keys.count("torch") == 0))) {
    parts.head.clear();
    for (const auto& [key, value] : loaded.stack_keys()) {
      if (is_version_key(key)) parts.keys[key] = value;
    }
  } else if (includes(parts.head, "/")) {
    parts.head = "...";
  }
  // A branch moves, and its name may be private.
  if (parts.keys.count("git") > 0 && loaded.facts.count("git") > 0)
    parts.keys["git"] = loaded.facts.at("git");
  for (auto& [key, value] : parts.keys) value = shared_value(key, value);
  parts.head = anonymous(parts.head);
  return join_stack(parts);
}

std::string shared_stack(const MeasuredStack& stack) {
  const bool is_private = includes(stack.stack, "/") || anonymous(stack.stack) != stack.stack;
  return is_private ? portable_stack(stack) : stack.stack;
}

}  // namespace perfrepro
