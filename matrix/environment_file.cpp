#include "matrix/environment_file.hpp"

#include <fmt/format.h>

#include <regex>
#include <utility>

#include "matrix/conda_file.hpp"
#include "matrix/probe.hpp"
#include "matrix/project_needs.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// A quotation in Markdown has '>' before each line.
Strings words_in_row(const std::string& line) {
  return filtered(words_of(replace_all(line, "\t", " ")),
                  [](const auto& word) { return word != ">"; });
}

bool is_heading_of_table(const std::string& line) {
  const std::string words = join(words_in_row(replace_all(line, "#", "")), " ");
  return starts_with(words, "Package Version") || starts_with(words, "Name Version Build");
}

class EnvironmentReader {
 public:
  explicit EnvironmentReader(fs::path file) : file_(std::move(file)) {}

  void read_requirements_file(const std::string& text) {
    read_.packages = read_requirements_text(text, file_);
    Strings& notes = read_.packages.notes;
    // Here the file's torch is followed, and so are the pins that go with it.
    if (!read_.packages.torch.empty()) notes.clear();
    for (const auto& line : std::exchange(read_.packages.torch, {})) {
      const Requirement torch = parse_requirement(line).value();
      take_torch(lookup(read_.packages.places, line), line,
                 torch.url.empty() ? torch.specifier : "@");
    }
  }

  void read_collect_env(const Strings& lines) {
    std::vector<NumberedLine> packages;
    std::vector<NumberedLine> torch;
    for (std::size_t index = 0; index < lines.size(); ++index) {
      const int number = static_cast<int>(index + 1);
      // A quotation in Markdown has '>' before each line.
      const std::string line = lines[index].substr(
          std::min(lines[index].find_first_not_of("> \t"), lines[index].size()));
      const std::string label = lower_case(trim(line.substr(0, line.find(':'))));
      const std::string value = trim(line.substr(line.find(':') + 1));
      if (label == "pytorch version") torch.push_back({number, value});
      if (label == "python version")
        read_.python = minor_release(number, "python", value.substr(0, value.find(' ')));
      if (label == "cuda used to build pytorch") take_cuda(number, value);
      if (label == "rocm used to build pytorch" && !Version(value).empty())
        read_.notes.push_back(place_of(number) + ": a build for ROCm is not available");
      if (starts_with(label, "[pip") && line.find_first_of("=@") != std::string::npos)
        packages.push_back({number, line.substr(line.find(']') + 1)});
    }
    if (torch.size() != 1) {
      throw BadInput(
          fmt::format("{} has {} with 'PyTorch version:'; paste one report of collect_env, whole",
                      file_.string(), counted(torch.size(), "line")));
    }
    // The first line tells what was imported, and with its CUDA; pip's list may have another copy.
    read_.packages = read_requirements_text(text_of_lines(packages), file_);
    read_.packages.notes.clear();
    take_torch(place_of(torch[0].number), torch[0].text, "==" + torch[0].text);
  }

  void read_conda_file(const std::string& text) {
    const CondaFile conda = parse_conda_file(text, file_);
    read_requirements_file(text_of_lines(conda.pip));
    for (const auto& line : conda.dependencies) take_conda_line(line);
    const auto is_other = [](const auto& name) {
      return name != "conda-forge" && name != "nodefaults";
    };
    if (any_of(conda.channels, is_other))
      read_.notes.emplace_back(
          "its conda packages come from conda-forge, and from no other channel");
    if (conda.has_variables)
      read_.notes.emplace_back("its variables are not set; env.NAME=VALUE sets one");
  }

  /// The rows after the heading of `pip list` or `conda list`. Any other line but a notice is
  /// refused.
  void read_table(const Strings& lines, std::size_t heading) {
    const bool is_of_conda = includes(lines[heading], "Build");
    std::vector<NumberedLine> pip;
    std::vector<NumberedLine> conda;
    for (std::size_t index = heading + 1; index < lines.size(); ++index) {
      const int number = static_cast<int>(index + 1);
      const Strings words = words_in_row(lines[index]);
      if (words.empty() || starts_with(words[0], "--") || starts_with(words[0], "─")) continue;
      if (words.size() < 2 || !parse_requirement(words[0]) || Version(words[1]).empty()) {
        if (includes("[`$(#W", words[0].substr(0, 1))) continue;  // a notice, a fence or a prompt
        throw BadInput(fmt::format("{}: '{}' is not a package and its version", place_of(number),
                                   trim(lines[index])));
      }
      if (is_of_conda && words.back() != "pypi") {
        conda.push_back(
            {number, join({words.begin(), words.begin() + (words.size() > 2 ? 3 : 2)}, " ")});
      } else if (!is_of_conda && words.size() > 2 && includes(words[2], "/")) {
        read_.notes.push_back(
            fmt::format("{}: {} is a project of yours, and is left out; --with adds it",
                        place_of(number), words[0]));
      } else {
        pip.push_back({number, words[0] + "==" + words[1]});
      }
    }
    read_requirements_file(text_of_lines(pip));
    for (const auto& line : conda) take_conda_line(line);
  }

  void read_pyproject(const std::string& text) {
    const ProjectNeeds needs = read_project_needs(text, file_, "project");
    if (needs.packages.empty())
      throw BadInput(file_.string() + " has no dependencies under [project]; give its lock file");
    std::vector<NumberedLine> lines;
    for (const auto& package : needs.packages) {
      const std::string_view before = std::string_view(text).substr(0, text.find(package));
      const auto number =
          before.size() == text.size() ? 0 : std::count(before.begin(), before.end(), '\n');
      lines.push_back({static_cast<int>(number + 1), package});
    }
    read_requirements_file(text_of_lines(lines));
    if (!needs.python.empty()) add_line(file_.filename(), "python" + needs.python);
  }

  EnvironmentFile finish() {
    const Requirements& packages = read_.packages;
    if (!names_torch_ && packages.empty() && packages.conda.empty() && read_.python.empty())
      throw BadInput(file_.string() + " lists no package, so it is no stack");
    if (read_.torch.empty() && read_.torch_fault.empty())
      read_.notes.emplace_back(
          "the file names no one release of torch, so it starts from `current`, unless torch= "
          "names one");
    return read_;
  }

 private:
  [[nodiscard]] std::string place_of(int number) const {
    return fmt::format("{}:{}", file_.filename().string(), number);
  }

  /// Each on the line that it has in the file, so that messages name the right one.
  static std::string text_of_lines(const std::vector<NumberedLine>& lines) {
    Strings text;
    for (const auto& line : lines) {
      text.resize(std::max(text.size(), static_cast<std::size_t>(line.number - 1)));
      text.push_back(trim(line.text));
    }
    return join(text, "\n");
  }

  /// A range for torch or Python chooses nothing, but its layer checks that it holds.
  void add_line(const std::string& place, const std::string& line) {
    read_.packages.lines.push_back(line);
    read_.packages.places[line] = place;
  }

  void take_torch(const std::string& place, const std::string& line, const std::string& wanted) {
    names_torch_ = true;
    if (wanted.empty()) return;
    if (wanted != "@" && (wanted[0] != '=' || includes(wanted, ",")))
      return add_line(place, "torch" + wanted);
    std::string version =
        trim(wanted.substr(std::min(wanted.find_first_not_of('='), wanted.size())));
    // conda-forge numbers its builds in a suffix, as in 2.1.2.post100.
    version = version.substr(0, std::min(version.find(".post"), version.find(".*")));
    StringMap keys;
    try {
      keys = split_stack("torch=" + version).keys;
    } catch (const BadInput&) {
      read_.torch_fault = fmt::format(
          "{}: '{}' is not available, because it names no published release of torch; add "
          ",torch=VERSION to the stack",
          place, line);
      return;
    }
    if (!read_.torch.empty() && read_.torch != keys["torch"])
      read_.torch_fault = fmt::format(
          "{}: torch is also given as {}; add ,torch=VERSION to the stack", place, read_.torch);
    read_.torch = keys["torch"];
    if (keys.count("cuda") > 0) read_.cuda = keys["cuda"];
  }

  void take_cuda(int number, const std::string& version) {
    const bool is_absent =
        contains(Strings{"none", "n/a", "could not collect"}, lower_case(version));
    read_.cuda = is_absent ? kNoCuda : minor_release(number, "cuda", version);
  }

  [[nodiscard]] std::string minor_release(int number, const char* key,
                                          const std::string& written) const {
    const std::string value = Version(written).first_parts(2).text();
    try {
      return stack_value(key, value.empty() ? written : value);
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("{} is not available: {}", place_of(number), error.what()));
    }
  }

  /// `channel::name=version=build`, `name version build` or `name>=version`.
  void take_conda_line(const NumberedLine& line) {
    const auto channel = line.text.rfind("::");
    const std::string spec = line.text.substr(channel == std::string::npos ? 0 : channel + 2);
    const std::string name = lower_case(spec.substr(0, spec.find_first_of(" =<>!~")));
    if (name.empty() || name[0] == '-' ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos) {
      throw BadInput(fmt::format("{}: '{}' is not a conda package, such as numpy=1.26",
                                 place_of(line.number), line.text));
    }
    const std::string rest = trim(spec.substr(name.size()));
    const bool is_range = rest.find_first_of("<>!~|") != std::string::npos;
    const Strings words = is_range ? Strings{} : words_of(replace_all(rest, "=", " "));
    const std::string version = words.empty() || words[0] == "*" ? "" : words[0];
    const std::string build = words.size() > 1 ? words[1] : "";
    const std::string wanted = is_range          ? replace_all(rest, " ", "")
                               : version.empty() ? ""
                                                 : "=" + version;
    if (name == "pytorch" || name == "pytorch-gpu" || name == "pytorch-cpu" || name == "torch") {
      take_torch(place_of(line.number), line.text, wanted);
      if (name == "pytorch-cpu" || includes(build, "cpu")) read_.cuda = kNoCuda;
    } else if (name == "python") {
      if (is_range) add_line(place_of(line.number), name + wanted);
      if (Version(version).part(1) > 0)
        read_.python = minor_release(line.number, "python", version);
    } else if (name == "cpuonly") {
      read_.cuda = kNoCuda;
    } else if (contains(Strings{"pytorch-cuda", "cudatoolkit", "cuda-version"}, name)) {
      if (!version.empty() && read_.cuda.empty()) take_cuda(line.number, version);
    } else if (is_companion(name)) {
      add_once(read_.packages.companions, name);
    } else if (!build.empty() && !includes(build, "py")) {
      // An export lists every system library, in builds that fit only one another.
      add_once(read_.notes,
               std::string("of its exported builds, only Python packages keep their versions"));
    } else if (!contains(Strings{"pip", "libtorch", "torchtriton", "triton", "pytorch-mutex"},
                         name)) {
      read_.packages.conda.push_back(name + wanted);
      read_.packages.places[name + wanted] = place_of(line.number);
    }
  }

  fs::path file_;
  EnvironmentFile read_;
  bool names_torch_ = false;
};

}  // namespace

bool is_environment_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && !is_named_python(path);
}

void start_from_file(const fs::path& file, StackSpec& spec) {
  const EnvironmentFile described = read_environment_file(file);
  spec.file = fs::absolute(file);
  if (spec.keys.count("torch") == 0 && !described.torch_fault.empty())
    throw BadInput(described.torch_fault);
  if (!described.torch.empty()) spec.keys.emplace("torch", described.torch);
  if (spec.keys.count("torch") == 0 || spec.has_no_torch()) return;
  spec.origin = StackSpec::Origin::release;
  if (described.cuda == kNoCuda && !spec.wants_gpu()) spec.keys.emplace("cuda", kNoCuda);
  if (!described.packages.conda.empty()) spec.keys.emplace("source", "conda");
  // Those pins belong to PyPI's wheel. One with a label, which names its CUDA, is not available
  // there.
  if (!described.packages.with_torch.empty() && described.cuda.empty() &&
      spec.value("torch") == described.torch)
    spec.keys.emplace("source", "pip");
}

EnvironmentFile read_environment_file(const fs::path& file) {
  // Text copied from a web page has no-break spaces, and a terminal's log has colour codes.
  const std::string text = std::regex_replace(
      replace_all(replace_all(replace_all(read_text_file(file), "\r\n", "\n"), "\r", "\n"),
                  "\u00a0", " "),
      std::regex("\x1b\\[[0-9;]*m"), "");
  if (contains(text, '\0')) {
    throw BadInput(file.string() +
                   " is no stack: it is not an interpreter named python, a requirements file, an "
                   "environment.yml or the output of collect_env");
  }
  const Strings lines = split(text, '\n');
  const auto has_line_with = [&](std::string_view part) {
    return any_of(lines, [&](const auto& line) {
      return includes(lower_case(line.substr(0, line.find('#'))), part);
    });
  };
  EnvironmentReader reader(file);
  if (has_line_with("pytorch version:") || has_line_with("[pip3]")) {
    reader.read_collect_env(lines);
  } else if (const auto heading = find_if(lines, is_heading_of_table); heading != lines.end()) {
    reader.read_table(lines, static_cast<std::size_t>(heading - lines.begin()));
  } else if (file.extension() == ".toml" || contains(lines, "[project]")) {
    reader.read_pyproject(text);
  } else if (has_line_with("dependencies:") || file.extension() == ".yml" ||
             file.extension() == ".yaml") {
    reader.read_conda_file(text);
  } else {
    reader.read_requirements_file(text);
  }
  return reader.finish();
}

}  // namespace perfrepro
