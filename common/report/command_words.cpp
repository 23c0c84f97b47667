#include "report/command_words.hpp"

#include "support/withheld_values.hpp"

namespace perfrepro {

Strings options_among(const Provenance& provenance, const Strings& names) {
  const Strings& words = provenance.command;
  const auto end = std::find(words.begin(), words.end(), "--");
  Strings options;
  for (auto word = words.begin(); word != end; ++word) {
    const std::size_t sign = word->find('=');
    if (!contains(names, word->substr(0, sign))) continue;
    if (sign != std::string::npos) {
      options += {word->substr(0, sign), word->substr(sign + 1)};
    } else if (word + 1 != end) {
      options += {word[0], word[1]};
      ++word;
    }
  }
  return options;
}

Strings command_ending(const Provenance& provenance) {
  const Strings& command = provenance.workload_command;
  if (command.empty()) return {};
  Strings words =
      options_among(provenance, {"--name", "--steps", "--figure", "--serve", "--ready"});
  const Strings& typed = provenance.command;
  for (const char* flag : {"--higher-is-better", "--lower-is-better"}) {
    if (std::find(typed.begin(), typed.end(), flag) < std::find(typed.begin(), typed.end(), "--"))
      words.emplace_back(flag);
  }
  words.emplace_back("--");
  return words + command;
}

Strings with_shared_command(const Strings& arguments) {
  auto command = std::find(arguments.begin(), arguments.end(), "--");
  if (command != arguments.end()) ++command;
  Strings shared(arguments.begin(), command);
  for (std::size_t at = 1; at < shared.size(); ++at) {
    if (shared[at - 1] == "--serve")
      shared[at] = shell_line(shared_command(split_words(shared[at])));
    if (shared[at - 1] == "--ready" && !is_asked_to_share("arguments")) shared[at] = "...";
  }
  return shared + shared_command({command, arguments.end()});
}

}  // namespace perfrepro
