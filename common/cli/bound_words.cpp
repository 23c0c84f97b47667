#include "cli/bound_words.hpp"

#include <fmt/format.h>

#include <utility>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

/// A word may hold a path among other things, as in `model.json/case@freeze.txt,python=3.11` and
/// `--config=a.json`.
bool names_file(const std::string& word, const fs::path& file) {
  std::error_code absent;
  for (std::size_t start = 0; start < word.size();) {
    for (std::size_t end = start; end != std::string::npos;) {
      end = word.find_first_of("/@,", end + 1);
      if (fs::equivalent(word.substr(start, end - start), file, absent)) return true;
    }
    start = std::min(word.find_first_of("@=", start), word.size()) + 1;
  }
  return false;
}

}  // namespace

void BoundWords::require_separate_outputs() const {
  Strings words = mapped(inputs, [](const auto* word) { return *word; });
  std::vector<const Strings*> lists = input_lists;
  lists += {operands, command};
  for (const auto* list : lists) {
    if (list != nullptr) words += *list;
  }
  std::vector<fs::path> taken;
  for (const auto* output : outputs) {
    if (output->empty()) continue;
    require_writable(*output);
    std::error_code absent;
    if (fs::is_other(*output, absent)) continue;  // such as /dev/stdout
    for (const auto& word : fs::exists(*output, absent) ? words : Strings{}) {
      if (names_file(word, *output))
        throw BadInput(fmt::format("{} is an input, and would be overwritten", *output));
    }
    const fs::path file = fs::weakly_canonical(fs::absolute(*output), absent);
    if (contains(taken, file)) throw BadInput(fmt::format("two outputs would go to {}", *output));
    taken.push_back(file);
  }
}

void BoundWords::withhold_values(Strings& arguments) const {
  const auto withhold_in = [&](std::string& word) {
    const std::string written = std::exchange(word, withhold_in_stack(word));
    for (auto& argument : arguments) {
      if (argument == written || argument == "--stack=" + written)
        argument.replace(argument.size() - written.size(), written.size(), word);
    }
  };
  if (operands != nullptr) std::for_each(operands->begin(), operands->end(), withhold_in);
  if (stack != nullptr) withhold_in(*stack);
}

}  // namespace perfrepro
