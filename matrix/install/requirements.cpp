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

  void add_file(const fs::path& file) { add_text(read_text_file(file), file); }

  void add_text(const std::string& text, const fs::path& file) {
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
      if (!entry.included_files.empty() || !entry.constraint_files.empty()) continue;
      read_.places.emplace(entry.line,
                           fmt::format("{}:{}", file.filename().string(), entry.line_number));
      add_entry(entry);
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
    const bool is_brought = comes_with_torch(name) && (entry.is_pinned || name == "triton");
    if (is_torch && !entry.is_for_elsewhere) read_.torch.push_back(entry);
    if (is_companion(name)) add_once(read_.companions, name);
    if (!is_torch && !is_brought && !is_companion(name)) {
      read_.lines.push_back(entry.line);
    } else if (lower_case(entry.line) != name) {
      add_once(read_.notes, fmt::format("{} follows each stack's torch, not the version asked for",
                                        is_brought ? "what comes with torch" : name));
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

Requirements read_requirements_text(const std::string& text, const fs::path& file) {
  RequirementsReader reader({});
  reader.add_text(text, file);
  if (!reader.lacked_pip()) return reader.requirements();
  throw BadInput(fmt::format("reading {} as a stack needs pip 20 or later, or uv", file.string()));
}

bool is_companion(const std::string& package) {
  return contains(Strings{"torchvision", "torchaudio", "torchtext"}, package);
}

bool comes_with_torch(const std::string& package) {
  return package == "triton" ||
         (starts_with(package, "nvidia-") && !starts_with(package, "nvidia-ml") &&
          !starts_with(package, "nvidia-dali"));
}

Strings constraints_for(const std::string& torch_version) {
  const Version torch = Version(torch_version).release();
  if (torch.empty()) return {};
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
  // torchaudio names no torch that it needs. Its 2.11 is the first to serve later releases too.
  if (!(torch < Version("2.11"))) {
    constraints.emplace_back("torchaudio>=2.11");
  } else if (torch.part(0) == 1) {
    constraints.push_back(fmt::format("torchaudio==0.{}.*", std::max(torch.part(1), 3)));
  } else {
    constraints.push_back(fmt::format("torchaudio==2.{}.*", torch.part(1)));
  }
  // Those releases import a name that Pillow 7 dropped.
  if (torch < Version("1.4")) constraints.emplace_back("pillow<7");
  return constraints;
}

}  // namespace perfrepro
