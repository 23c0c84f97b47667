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

PrivateValues& private_values() {
  static PrivateValues values = [] {
    PrivateValues found;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry;
      const std::size_t sign = text.find('=');
      if (sign != std::string::npos)
        note_variable(found, "env." + text.substr(0, sign), text.substr(sign + 1));
    }
    for (const auto& argument : split(try_read_file("/proc/self/cmdline").value_or(""), '\0'))
      note_stack(found,
                 starts_with(argument, "--") ? argument.substr(argument.find('=') + 1) : argument,
                 /*is_known_stack=*/false);
    return found;
  }();
  return values;
}

Strings measuring_options(const Environment& loaded, Metric metric) {
  Strings options;
  if (!loaded.facts.empty()) options = {"--device", loaded.fact(Fact::device)};
  if (!loaded.facts.empty() && !loaded.on_gpu())
    options.insert(options.end(), {"--threads", loaded.fact(Fact::threads)});
  if (metric != Metric::wall) options.insert(options.end(), {"--metric", name_of(metric)});
  return options;
}

/// A workload of the user's own goes by its file's name, without the folders.
std::string shared_case(const StringMap& workload_files, const std::string& case_name) {
  const std::string workload = workload_of(case_name);
  return case_argument({{workload, fs::path(lookup(workload_files, workload)).filename()}},
                       case_name);
}

std::string command_line(Strings words, const Strings& options) {
  words.insert(words.begin(), "perfrepro");
  words.insert(words.end(), options.begin(), options.end());
  return shell_line(words);
}

}  // namespace

std::string anonymous(const std::string& text) {
  // URLs go first, since a known value in one would otherwise be taken for the whole of it.
  std::string shown = without_private_urls(text);
  // Backwards, so that a value goes before any that it begins with.
  for (auto value = private_values().rbegin(); value != private_values().rend(); ++value)
    shown = without_words(std::move(shown), *value);
  shown = without_paths(without_hosts(without_secrets(shown)));
  for (const auto& name : private_names()) shown = without_words(std::move(shown), name);
  return shown;
}

std::string shared_value(const std::string& key, const std::string& value) {
  if (!starts_with(key, "env.") || is_switch_or_count(value)) return value;
  if (names_a_secret(key) || names_a_host_or_user(key)) return kRedacted;
  // The whole value is one path here, whatever spaces it holds.
  const bool is_path = includes(value, "/") && !includes(value, "://");
  return is_path ? replace_all(without_paths("\"/" + replace_all(value, "\"", "") + "\""), "\"", "")
                 : anonymous(value);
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
  if (!loaded.facts.empty() &&
      (is_local || (parts.head.empty() && parts.keys.count("torch") == 0))) {
    parts.head.clear();
    for (const auto& [key, value] : loaded.stack_keys()) {
      if (is_version_key(key)) parts.keys[key] = value;
    }
  } else if (includes(parts.head, "/")) {
    parts.head = "...";
  }
  for (auto& [key, value] : parts.keys) value = shared_value(key, value);
  parts.head = anonymous(parts.head);
  return join_stack(parts);
}

std::string shared_stack(const MeasuredStack& stack) {
  const bool is_private = includes(stack.stack, "/") || anonymous(stack.stack) != stack.stack;
  return is_private ? portable_stack(stack) : stack.stack;
}

std::string reproducing_command(const Outcome& outcome, const Overview& overview) {
  if (const Comparison* comparison = outcome.comparison) {
    return command_line({"compare", shared_case(comparison->workload_files, outcome.case_name),
                         portable_stack(comparison->base), portable_stack(comparison->candidate)},
                        measuring_options(comparison->candidate.environment, comparison->metric));
  }
  const MeasuredStack& stack = *overview.columns[outcome.column].stack;
  const auto& limits = outcome.judged->limits;
  return command_line(
      {"run", shared_case(outcome.run->workload_files, outcome.case_name), "--stack",
       portable_stack(stack)},
      measuring_options(stack.environment, limits.empty() ? Metric::wall : limits[0].metric));
}

std::string reproducing_command(const Bisection& bisection) {
  if (!bisection.ends || bisection.case_name.empty()) return {};
  const Comparison& ends = *bisection.ends;
  return command_line({"bisect", shared_case(ends.workload_files, bisection.case_name),
                       portable_stack(ends.base), portable_stack(ends.candidate)},
                      measuring_options(ends.candidate.environment, ends.metric));
}

}  // namespace perfrepro
