#include <fmt/format.h>

#include <cctype>

#include "cli/commands.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

struct NewArguments {
  Strings operands;
  ProjectOptions project;

  void declare(OptionList& list) {
    list.operands("NAME", operands, "The repro's name");
    project.declare(list);
  }
};

int new_command(const CommandLine& typed, const NewArguments& arguments) {
  const Context context(typed, arguments.project);
  if (arguments.operands.size() != 1) throw BadInput("new takes one NAME");
  const std::string& name = arguments.operands[0];
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::all_of(name.begin(), name.end(), is_plain)) {
    throw BadInput(fmt::format(
        "'{}' cannot name a repro: use letters, digits and '_', and start with a letter", name));
  }
  for (const auto& repro : context.known_repros()) {
    if (repro.name == name)
      throw BadInput(fmt::format("the repro {} exists, in {}", name, repro.folder.string()));
  }
  const fs::path& resources = context.installation.resources;
  const bool in_checkout =
      context.installation.is_checkout &&
      starts_with((fs::current_path() / "").string(), (resources / "").string());
  const fs::path folder = in_checkout ? resources / "repros" / name : fs::path(".") / name;
  if (fs::exists(folder))
    throw BadInput(fmt::format("{} exists; nothing was changed", folder.string()));

  // CMakeLists.txt makes the folder a repro, so it is written last.
  for (const std::string file : {"repro.cpp", "README.md", "CMakeLists.txt"}) {
    const std::string text = read_file(resources / "cmake" / "new_repro" / (file + ".in"));
    write_file_atomically(folder / file, replace_all(text, "@NAME@", name));
  }
  print(fmt::format("created {}: edit repro.cpp, then `{}`\n", folder.string(),
                    context.invocation().line({"run", in_checkout ? name : folder.string()})));
  return 0;
}

}  // namespace

Subcommand new_subcommand() { return subcommand("new", "Start a repro of your own", new_command); }

}  // namespace perfrepro
