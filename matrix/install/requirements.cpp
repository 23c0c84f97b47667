#include "matrix/install/requirements.hpp"

#include <fmt/format.h>

#include <vector>

#include "matrix/install/ask_pip.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

class RequirementsReader {
 public:
  explicit RequirementsReader(fs::path python) : python_(std::move(python)) {}

  void add_package(const std::string& package) {
    if (package.empty() || starts_with(package, "-") || includes(package, "\n"))
      throw BadInput(fmt::format("--with takes one package, such as numpy<2, not '{}'", package));
    for (const auto& entry : parse(package)) add_entry(entry);
  }

  void add_file(const fs::path& file) {
    const std::string text = read_text_file(file);
    if (contains(seen_, fs::weakly_canonical(file))) return;
    seen_.push_back(fs::weakly_canonical(file));
    for (const auto& entry : parse(text)) {
      if (entry.is_invalid) {
        throw BadInput(fmt::format("{}:{}: pip does not accept '{}' in a requirements file",
                                   file.string(), entry.line_number, entry.line));
      }
      for (const auto& name : entry.included_files) add_file(file.parent_path() / name);
      for (const auto& name : entry.constraint_files) {
        read_.lines.push_back("-c " +
                              shell_line({fs::absolute(file.parent_path() / name).string()}));
      }
      if (entry.included_files.empty() && entry.constraint_files.empty()) add_entry(entry);
    }
  }

  [[nodiscard]] bool lacked_pip() const { return lacked_pip_; }
  [[nodiscard]] const Requirements& requirements() const { return read_; }

 private:
  std::vector<RequirementEntry> parse(const std::string& text) {
    const auto entries = parse_requirements(text, python_);
    lacked_pip_ = lacked_pip_ || !entries;
    return entries.value_or(std::vector<RequirementEntry>{});
  }

  void add_entry(const RequirementEntry& entry) {
    const std::string& name = entry.name;
    const bool is_torch = name == "torch" || name == "pytorch";
    // What `pip freeze` lists because one particular torch needed it.
    const bool comes_with_torch =
        name == "triton" || (starts_with(name, "nvidia-") && entry.is_pinned &&
                             !starts_with(name, "nvidia-ml") && !starts_with(name, "nvidia-dali"));
    const bool is_companion = contains(Strings{"torchvision", "torchaudio", "torchtext"}, name);
    if (is_companion) add_once(read_.companions, name);
    if (!is_torch && !comes_with_torch && !is_companion) {
      read_.lines.push_back(entry.line);
    } else if (lower_case(entry.line) != name) {
      add_once(read_.notes, fmt::format("{} follows each stack's torch, not the version asked for",
                                        comes_with_torch ? "what comes with torch" : name));
    }
  }

  fs::path python_;
  Requirements read_;
  std::vector<fs::path> seen_;
  bool lacked_pip_ = false;
};

}  // namespace

Requirements read_requirements(const Strings& packages, const Strings& files,
                               const fs::path& python) {
  RequirementsReader reader(python);
  for (const auto& package : packages) {
    if (ends_with(package, ".txt")) {
      reader.add_file(package);
    } else {
      reader.add_package(trim(package));
    }
  }
  for (const auto& file : files) reader.add_file(file);
  if (!reader.lacked_pip()) return reader.requirements();
  return {{}, {}, {}, Requirements::Unparsed{packages, files}};
}

Strings constraints_for(const std::string& torch_version) {
  const Version torch = Version(torch_version).release();
  Strings constraints = {fmt::format("torch=={}.*", torch.first_parts(3).text())};
  if (torch < Version("2.3")) constraints.emplace_back("numpy<2");
  // Left to itself, pip fetches every later torchvision first, or settles on one with no pin.
  if (!(torch < Version("2.14"))) {
    // From 0.29 on, one torchvision serves several releases of torch.
    constraints.emplace_back("torchvision>=0.29");
  } else {
    const int series = torch.part(0) == 1 ? std::max(torch.part(1) + 1, 4) : torch.part(1) + 15;
    constraints.push_back(fmt::format("torchvision==0.{}.*", series));
  }
  // Those releases import a name that Pillow 7 dropped.
  if (torch < Version("1.4")) constraints.emplace_back("pillow<7");
  return constraints;
}

}  // namespace perfrepro
