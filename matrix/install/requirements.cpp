#include "matrix/install/requirements.hpp"

#include <fmt/format.h>

#include <cctype>

#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// "scikit-learn" of "Scikit_Learn>=1"; empty for an option, a path or an address.
std::string package_name(const std::string& line) {
  const std::size_t end = std::min(line.find_first_of(" \t<>=!~;[@("), line.size());
  const std::string name = line.substr(0, end);
  const bool is_name = !name.empty() && std::isalnum(static_cast<unsigned char>(name[0])) != 0 &&
                       name.find_first_of("/:") == std::string::npos;
  return is_name ? slugify(name) : "";
}

void add_requirement(Requirements& requirements, const std::string& line) {
  const std::string name = package_name(line);
  const bool is_torch = name == "torch" || name == "pytorch";
  // What `pip freeze` lists because one particular torch needed it.
  const bool comes_with_torch =
      name == "triton" || (starts_with(name, "nvidia-") && includes(line, "==") &&
                           !starts_with(name, "nvidia-ml") && !starts_with(name, "nvidia-dali"));
  const bool is_companion = contains(Strings{"torchvision", "torchaudio", "torchtext"}, name);
  if (is_companion) add_once(requirements.companions, name);
  if (!is_torch && !comes_with_torch && !is_companion) {
    requirements.lines.push_back(line);
  } else if (lower_case(line) != name) {
    add_once(requirements.notes,
             fmt::format("{} follows each stack's torch, not the version asked for",
                         comes_with_torch ? "what comes with torch" : name));
  }
}

/// The file that an `-r` or `-c` option names, or the empty string.
std::string file_of_option(const std::string& line, const std::string& letter,
                           const std::string& word) {
  for (const auto& option : {word + "=", word + " ", letter}) {
    if (starts_with(line, option)) return trim(line.substr(option.size()));
  }
  return {};
}

void add_requirements_file(Requirements& requirements, const fs::path& file,
                           std::vector<fs::path>& seen) {
  const std::string text = replace_all(replace_all(read_text_file(file), "\r\n", "\n"), "\r", "\n");
  if (contains(seen, fs::canonical(file))) return;
  seen.push_back(fs::canonical(file));
  for (const auto& written : split(replace_all(text, "\\\n", ""), '\n')) {
    const std::string spaced = " " + replace_all(written, "\t", " ");
    const std::string line = trim(spaced.substr(0, spaced.find(" #")));
    const std::string included = file_of_option(line, "-r", "--requirement");
    const std::string constraints = file_of_option(line, "-c", "--constraint");
    if (!included.empty()) {
      add_requirements_file(requirements, file.parent_path() / included, seen);
    } else if (!constraints.empty()) {
      requirements.lines.push_back(
          "-c " + shell_line({fs::absolute(file.parent_path() / constraints).string()}));
    } else if (!line.empty()) {
      add_requirement(requirements, line);
    }
  }
}

}  // namespace

Requirements read_requirements(const Strings& packages, const Strings& files) {
  Requirements requirements;
  std::vector<fs::path> seen;
  for (const auto& package : packages) {
    if (ends_with(package, ".txt")) {
      add_requirements_file(requirements, package, seen);
    } else if (trim(package).empty() || starts_with(trim(package), "-") ||
               includes(package, "\n")) {
      throw BadInput(fmt::format("--with takes one package, such as numpy<2, not '{}'", package));
    } else {
      add_requirement(requirements, trim(package));
    }
  }
  for (const auto& file : files) add_requirements_file(requirements, file, seen);
  return requirements;
}

Strings constraints_for(const std::string& torch_version) {
  const Version torch = Version(torch_version).release();
  Strings constraints = {fmt::format("torch=={}.*", torch.first_parts(3).text())};
  if (torch < Version("2.3")) constraints.emplace_back("numpy<2");
  // Left to itself, pip fetches every later torchvision first, or settles on one with no pin.
  if (torch.part(0) <= 2) {
    const int series = torch.part(0) == 1 ? std::max(torch.part(1) + 1, 4) : torch.part(1) + 15;
    constraints.push_back(fmt::format("torchvision==0.{}.*", series));
  }
  // Those releases import a name that Pillow 7 dropped.
  if (torch < Version("1.4")) constraints.emplace_back("pillow<7");
  return constraints;
}

}  // namespace perfrepro
