#include "report/sharing.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cctype>

#include "model/stack_text.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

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

/// Keeps a path's last part only if it looks like a file: a folder may be named after a person.
std::string without_folders(const std::string& text) {
  constexpr std::string_view kOpeners = " \t\n=:,'\"([`<";
  std::string shown;
  for (std::size_t at = 0; at < text.size();) {
    const bool starts_word = at == 0 || contains(kOpeners, text[at - 1]);
    const std::size_t end = std::min(text.find_first_of(" \t\n:,'\")]`>", at), text.size());
    const std::string word = starts_word ? text.substr(at, end - at) : "";
    const bool is_path = word.size() > 1 && (word[0] == '/' || starts_with(word, "~") ||
                                             starts_with(word, "./") || starts_with(word, "../"));
    if (!is_path) {
      shown += text[at++];
      continue;
    }
    const std::string file = word.substr(word.rfind('/') + 1);
    const Strings endings = {".so", ".py", ".cpp", ".hpp", ".h", ".cu", ".json", ".log"};
    const bool is_file =
        includes(file, ".so.") || contains(endings, fs::path(file).extension().string());
    shown += is_file ? ".../" + file : "...";
    at = end;
  }
  return shown;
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
  std::string shown = without_folders(text);
  for (const auto& name : private_names()) {
    for (auto at = name.empty() ? std::string::npos : shown.find(name); at != std::string::npos;
         at = shown.find(name, at + 1)) {
      const std::size_t end = at + name.size();
      if ((at > 0 && is_word_letter(shown[at - 1])) ||
          (end < shown.size() && is_word_letter(shown[end])))
        continue;
      shown.replace(at, name.size(), "...");
    }
  }
  return shown;
}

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
  for (auto& [key, value] : parts.keys) {
    if (starts_with(key, "env.")) value = anonymous(value);
  }
  parts.head = anonymous(parts.head);
  return join_stack(parts);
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
