#include "matrix/install/requirements.hpp"

#include <fmt/format.h>

#include <vector>

#include "matrix/install/installers.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// With the number of its first line. Continued lines are joined, and comments are left out.
std::vector<std::pair<int, std::string>> logical_lines(const std::string& text) {
  std::vector<std::pair<int, std::string>> lines;
  bool goes_on = false;
  int number = 0;
  for (std::string line : split(replace_all(text, "\r\n", "\n"), '\n')) {
    if (!goes_on) lines.emplace_back(number + 1, "");
    ++number;
    goes_on = ends_with(line, "\\") && !starts_with(trim(line), "#");
    if (goes_on) line.pop_back();
    lines.back().second += line;
  }
  for (auto& [first, line] : lines) {
    line = " " + replace_all(line, "\t", " ");
    line = trim(line.substr(0, line.find(" #")));
  }
  return lines;
}

/// The name of the option that a line begins with, and its value.
std::pair<std::string, std::string> split_option(const std::string& line) {
  const std::size_t end =
      starts_with(line, "--") ? next_of(line, " =", 0) : std::min<std::size_t>(2, line.size());
  const std::string value = line.substr(std::min(line.find_first_not_of(" =", end), line.size()));
  return {line.substr(0, end), join(split_words(value), " ")};
}

bool is_known_option(const std::string& name) {
  return contains(split("-e --editable -i --index-url --extra-index-url --no-index -f --find-links "
                        "--no-binary --only-binary --prefer-binary --require-hashes --pre "
                        "--trusted-host --use-feature",
                        ' '),
                  name);
}

bool is_torch(const std::string& name) { return name == "torch" || name == "pytorch"; }

class RequirementsReader {
 public:
  void add_package(const std::string& package) {
    if (package.empty() || starts_with(package, "-") || includes(package, "\n") ||
        !is_accepted(package))
      throw BadInput(fmt::format("--with takes one package, such as numpy<2, not '{}'", package));
    add_line(package);
  }

  void add_file(const fs::path& file) { add_text(read_text_file(file), file); }

  void add_text(const std::string& text, const fs::path& file) {
    if (contains(seen_, fs::weakly_canonical(file))) return;
    seen_.push_back(fs::weakly_canonical(file));
    for (const auto& [number, line] : logical_lines(text)) {
      if (line.empty()) continue;
      const auto [option, value] =
          line[0] == '-' ? split_option(line) : std::pair<std::string, std::string>{};
      if (option == "-r" || option == "--requirement") {
        add_file(file.parent_path() / value);
      } else if (option == "-c" || option == "--constraint") {
        read_.lines.push_back("-c " +
                              shell_line({fs::absolute(file.parent_path() / value).string()}));
      } else if (option.empty() ? is_accepted(line) : is_known_option(option)) {
        read_.places.emplace(line, fmt::format("{}:{}", file.filename().string(), number));
        add_line(line);
      } else {
        throw BadInput(fmt::format("{}:{}: pip does not accept '{}' in a requirements file",
                                   file.string(), number, line));
      }
    }
  }

  [[nodiscard]] const Requirements& requirements() const { return read_; }

 private:
  static bool is_for_here(const Requirement& requirement) {
    return requirement.marker.empty() || marker_holds(requirement.marker, host_python_version());
  }

  static bool is_accepted(const std::string& line) {
    const auto requirement = parse_requirement(line);
    if (!requirement) return line.find_first_of("/.$") < line.find_first_of(" =");
    try {
      marker_holds(requirement->marker, "3");
    } catch (const BadInput&) {
      return false;
    }
    // The version asked of torch is dropped, so a spelling that pip refuses does no harm there.
    return requirement->is_valid() ||
           (is_torch(requirement->name) && starts_with(requirement->specifier, "="));
  }

  void add_line(const std::string& line) {
    const Requirement requirement = parse_requirement(line).value_or(Requirement{});
    const std::string& name = requirement.name;
    const bool is_brought =
        comes_with_torch(name) && (!requirement.pin().empty() || name == "triton");
    if (is_torch(name) && is_for_here(requirement)) read_.torch.push_back(line);
    if (is_brought && !requirement.pin().empty() && is_for_here(requirement))
      read_.with_torch.push_back(name + "==" + requirement.pin());
    if (is_companion(name)) add_once(read_.companions, name);
    if (!is_torch(name) && !is_brought && !is_companion(name)) {
      read_.lines.push_back(line);
    } else if (lower_case(line) != name) {
      add_once(read_.notes, fmt::format("{} follows each stack's torch, not the version asked for",
                                        is_brought ? "what comes with torch" : name));
    }
  }

  Requirements read_;
  std::vector<fs::path> seen_;
};

}  // namespace

Requirements read_requirements(const Strings& packages, const Strings& files) {
  RequirementsReader reader;
  for (const auto& package : packages) {
    if (ends_with(package, ".txt")) {
      reader.add_file(package);
    } else {
      reader.add_package(trim(package));
    }
  }
  for (const auto& file : files) reader.add_file(file);
  return reader.requirements();
}

Requirements read_requirements_text(const std::string& text, const fs::path& file) {
  RequirementsReader reader;
  reader.add_text(text, file);
  return reader.requirements();
}

bool is_companion(const std::string& package) {
  return contains(Strings{"torchvision", "torchaudio", "torchtext"}, package);
}

bool comes_with_torch(const std::string& package) {
  const Strings parts = split(package, '-');
  const Strings libraries = split(
      "cublas cuda cudnn cufft cufile curand cusolver cusparse cusparselt nccl nvjitlink nvshmem "
      "nvtx",
      ' ');
  return package == "triton" || (parts.size() > 1 && parts[0] == "nvidia" &&
                                 contains(libraries, parts[1]) && parts.back() != "frontend");
}

bool follows_torch(const std::string& package) {
  return comes_with_torch(package) || starts_with(package, "cuda-") ||
         ends_with(package, "-triton");
}

Strings constraints_for(const std::string& torch_version) {
  const Version torch = Version(torch_version).release();
  if (torch.empty()) return {};
  Strings constraints = {fmt::format("torch=={}.*", torch.first_parts(3).text())};
  if (torch < Version("2.3")) constraints.emplace_back("numpy<2");
  // Left to itself, a resolver tries every later torchvision first, or settles on one with no pin.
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
