#include <fmt/format.h>

#include <cctype>

#include "cli/commands.hpp"
#include "cli/repro_from_finding.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

struct NewArguments {
  Strings operands;
  ProjectOptions project;
  std::string from;
  std::string finding;
  std::string thresholds;

  void declare(OptionList& list) {
    list.operands("NAME", operands, "The repro's name");
    project.declare(list);
    list.text("--from", "RESULT", from, "Make it of a saved sweep, comparison or explanation");
    list.text("--finding", "NAME", finding, "Default: the one named as the repro is, or the worst");
    list.text("--thresholds", "DIR", thresholds, "Where the finding's limit is stored");
  }
};

/// CMakeLists.txt makes the folder a repro, so it is written last.
void write_repro(const fs::path& folder, StringMap files) {
  const auto declaration = files.extract("CMakeLists.txt");
  for (const auto& [file, text] : files) write_file_atomically(folder / file, text);
  write_file_atomically(folder / declaration.key(), declaration.mapped());
}

int new_command(const CommandLine& typed, const NewArguments& arguments) {
  const Context context(typed, arguments.project);
  if (arguments.operands.size() != 1) throw BadInput("new takes one NAME");
  const std::string& name = arguments.operands[0];
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !all_of(name, is_plain)) {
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

  if (fs::is_regular_file(arguments.from) &&
      result_kind(load_result_file(arguments.from)) != "sweep") {
    if (!(arguments.finding + arguments.thresholds).empty())
      throw BadInput("--finding and --thresholds are for a sweep, and " + arguments.from +
                     " is none");
    return reduce_saved(typed, arguments.project, arguments.from, folder);
  }
  const std::string run = context.invocation().line({"run", in_checkout ? name : folder.string()});
  if (!arguments.from.empty()) {
    const ReproFromFinding repro(arguments.from, arguments.finding, name);
    write_repro(folder, repro.files());
    print(fmt::format("created {}, which `{}` runs\n", folder.string(), run));
    print(repro.store_limit(arguments.thresholds.empty() ? context.installation.thresholds
                                                         : fs::path(arguments.thresholds),
                            in_checkout ? "" : fs::canonical(folder).string()));
    return 0;
  }
  if (!arguments.finding.empty()) throw BadInput("--finding needs --from RESULT");
  StringMap files;
  for (const std::string file : {"repro.cpp", "README.md", "CMakeLists.txt"}) {
    files[file] =
        replace_all(read_file(resources / "cmake" / "new_repro" / (file + ".in")), "@NAME@", name);
  }
  write_repro(folder, files);
  print(fmt::format("created {}: edit repro.cpp, then `{}`\n", folder.string(), run));
  return 0;
}

}  // namespace

Subcommand new_subcommand() { return subcommand("new", "Start a repro of your own", new_command); }

}  // namespace perfrepro
