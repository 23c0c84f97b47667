#include "workloads/command/spec.hpp"

#include "support/errors.hpp"
#include "workloads/command/figure.hpp"
#include "workloads/command/http_probe.hpp"

namespace perfrepro {
namespace {

Strings::const_iterator script_among(const Strings& words) {
  // To any other program, what follows -m is a value like another, and may be private.
  bool runs_modules = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = fs::path(*word).filename();
    runs_modules =
        runs_modules || starts_with(name, "python") || ends_with(name, "run") || name == "launch";
    if (*word == "-c") break;
    if (runs_modules && *word == "-m" && word + 1 != words.end() &&
        word[1] != "torch.distributed.run" && word[1] != "torch.distributed.launch")
      return word + 1;
    if (!starts_with(*word, "-") &&
        contains(Strings{".py", ".ipy", ".sh"}, fs::path(*word).extension().string()))
      return word;
  }
  // An interpreter may be given a script that has no suffix.
  const bool is_interpreted = words.size() > 1 && !starts_with(words[1], "-") &&
                              contains(Strings{"python", "python3"}, words[0]);
  return words.begin() + (is_interpreted ? 1 : 0);
}

}  // namespace

const Strings& step_choices() {
  static const Strings choices = {"auto", "optimizer", "module", "none"};
  return choices;
}

void CommandSpec::check() const {
  if (!steps.empty() && !contains(step_choices(), steps))
    throw BadInput(unknown_name("value of --steps", steps, step_choices()));
  if (higher_is_better && lower_is_better)
    throw BadInput("give --higher-is-better or --lower-is-better, not both");
  if ((higher_is_better || lower_is_better) && figures.empty())
    throw BadInput(std::string(higher_is_better ? "--higher" : "--lower") +
                   "-is-better goes with --figure");
  if (serve.empty() != ready.empty()) throw BadInput("--serve and --ready go together");
  if (!serve.empty()) {
    if (split_words(serve).empty()) throw BadInput("--serve needs the server's command");
    HttpAddress::parse(ready);
    if (figures.empty())
      throw BadInput("--serve needs a --figure NAME=REGEX for what the load tool prints");
  }
  if (figures.empty()) return;
  if (!steps.empty()) throw BadInput("--figure is measured in place of steps: drop --steps");
  figures_of(*this);
}

std::string CommandSpec::script() const {
  const auto word = script_among(words);
  const bool is_module = word != words.begin() && word[-1] == "-m";
  return is_module ? replace_all(*word, ".", "/") + ".py" : *word;
}

std::string CommandSpec::identity(const fs::path& folder) const {
  std::error_code absent;
  const fs::path file = folder / script();
  Strings choices(script_among(words) + 1, words.end());
  // A launcher's options and variables change the work too. Python's -m and -u do not.
  const auto is_choice = [](const std::string& word) {
    return includes(word, "=") || (starts_with(word, "-") && word != "-m" && word != "-u");
  };
  if (std::any_of(words.begin(), script_among(words), is_choice))
    choices.insert(choices.begin(), words.begin(), script_among(words));
  choices += figures;
  if (!serve.empty()) choices.push_back(serve);
  const bool is_file = fs::is_regular_file(file, absent);
  if (!is_file) choices.push_back(script());
  return (is_file ? fs::canonical(file) : folder / ".").string() +
         (choices.empty() ? "" : "#" + short_hash(join(choices, "\n")));
}

}  // namespace perfrepro
