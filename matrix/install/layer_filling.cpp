#include "matrix/install/layer_filling.hpp"

#include <fmt/format.h>

#include <set>

#include "matrix/install/installed.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/installation.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

bool may_name_a_file(const std::string& line) {
  const auto requirement = parse_requirement(line);
  return !requirement || !requirement->url.empty();
}

std::string ask_about_local_files(const fs::path& python, const Strings& question) {
  Command command{{python, "-B", resources_folder() / "matrix" / "install" / "local_files.py"}};
  command.arguments.insert(command.arguments.end(), question.begin(), question.end());
  const Completed completed = run_command(command);
  require_success(completed, "the local files among the requirements could not be read");
  return last_lines(trim(completed.output), 1);
}

struct Line {
  std::string text;
  /// With no name, for an option or a path.
  Requirement wanted = {};
  std::string place = {};
  std::string shown = {};
  bool may_be_left_out = false;
  /// Why its version was given up, if it was.
  std::string loosened = {};

  [[nodiscard]] bool is_option() const { return starts_with(text, "-"); }
};

using Lines = std::vector<Line>;

class LayerFiller {
 public:
  LayerFiller(fs::path folder, const Stack& stack, const Requirements& packages, PinSource source)
      : folder_(std::move(folder)),
        stack_(stack),
        source_(source),
        python_(require_interpreter(folder_ / "bin" / "python")),
        before_(packages_in(python_.sites)) {
    for (const auto& text : packages.lines) {
      const std::string place = lookup(packages.places, text);
      const Line line{text, parse_requirement(text).value_or(Requirement{}), place,
                      place.empty() ? text : fmt::format("{}: '{}'", place, text),
                      source == PinSource::inherited};
      if (marker_holds(line.wanted.marker, python_.full_version)) lines_.push_back(line);
    }
    for (const auto& text : constraints_for(stack.libtorch.version)) {
      const Line constraint{text, parse_requirement(text).value()};
      if (source != PinSource::stack_key || !is_asked_for(constraint.wanted.name))
        constraints_.push_back(constraint);
    }
  }

  Strings run() {
    stage_local_files();
    yield_to_torch();
    // uv sees only the layer's own folder, so the packages below are declared there for a while.
    std::vector<fs::path> declared;
    declared.reserve(before_.size());
    for (const auto& [name, package] : before_)
      declared.push_back(
          declare_package(python_.sites.at(0), name, package.version, package.headers));
    install();
    move_dependents();
    for (const auto& record : declared) {
      if (!fs::exists(record / "INSTALLER")) fs::remove_all(record);
    }
    sum_up();
    return notes_;
  }

 private:
  [[nodiscard]] bool is_asked_for(const std::string& name) const {
    return std::any_of(lines_.begin(), lines_.end(),
                       [&](const Line& line) { return line.wanted.name == name; });
  }

  static void loosen(Line& line, const std::string& cause) {
    line.wanted = {line.wanted.name, line.wanted.extras};
    line.text = line.wanted.name + line.wanted.extras;
    line.loosened = cause;
  }

  [[noreturn]] static void refuse(const Line& line, const std::string& cause) {
    throw CannotMeasure(fmt::format("{} cannot be had: {}", line.shown, cause));
  }

  /// Drops its version, and the next time the line itself, as far as its source allows.
  void give_way(Line& line, const std::string& cause, const std::string& log = "") {
    const bool is_soft = source_ == PinSource::inherited ||
                         (source_ == PinSource::with_option && !line.place.empty());
    if (is_soft && !line.wanted.specifier.empty()) return loosen(line, cause);
    if (!line.may_be_left_out) refuse(line, log.empty() ? cause : cause + ":\n" + log);
    notes_.push_back(fmt::format("{} is left out, because {}", line.shown, cause));
    line = {};
  }

  void stage_local_files() {
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      Line& line = lines_[index];
      if (!may_name_a_file(line.text)) continue;
      const JsonNode staged = JsonNode::parse(
          ask_about_local_files(folder_ / "bin" / "python",
                                {"stage", folder_ / "sources" / std::to_string(index), line.text}),
          "the answer of local_files.py");
      if (!staged.find("missing")) {
        line.text = staged.text_of("line");
      } else if (line.wanted.name.empty() || line.place.empty()) {
        refuse(line, "there is no " + staged.text_of("missing"));
      } else {
        // What `pip freeze` prints for a package that conda installed.
        line.may_be_left_out = true;
        loosen(line, "it names no version, only a path on another machine");
      }
    }
  }

  void yield_to_torch() {
    const InstalledPackage torch =
        before_.count("torch") > 0 ? before_.at("torch") : InstalledPackage{};
    std::vector<Requirement> needs = torch.needs(python_.full_version);
    for (const auto& constraint : constraints_) needs.push_back(constraint.wanted);
    for (Line& line : lines_) {
      const std::string name = line.wanted.name;
      if (name == "torch" || name == "python") {
        // Only Python's minor release is chosen, so any of its patches will do.
        const std::string own = name == "torch" ? Version(torch.version).text() : python_.version;
        if (!own.empty() && !line.wanted.allows(own) && !line.wanted.allows(own + ".99"))
          refuse(line, fmt::format("the stack has {0} {1}; add ,{0}=VERSION", name, own));
        line = {};
      }
      if (line.place.empty() && source_ != PinSource::inherited) continue;
      for (const auto& need : needs) {
        if (need.name == name && !line.wanted.pin().empty() && !need.allows(line.wanted.pin()))
          loosen(line, fmt::format("torch {} needs {}{}", torch.version, name, need.specifier));
      }
    }
  }

  [[nodiscard]] fs::path write(const char* name, const Lines& lines) const {
    std::string text;
    for (const auto& line : lines) text += line.text + '\n';
    write_file_atomically(folder_ / name, text);
    return folder_ / name;
  }

  /// With the options among all the lines, which name indexes and constraints.
  [[nodiscard]] Completed uv(Strings arguments, Lines lines) const {
    const auto is_option = [](const Line& line) { return line.is_option(); };
    lines.erase(std::remove_if(lines.begin(), lines.end(), is_option), lines.end());
    std::copy_if(lines_.begin(), lines_.end(), std::back_inserter(lines), is_option);
    if (arguments.at(0) == "install") arguments.emplace_back("--requirement");
    arguments.insert(arguments.end(),
                     {write("requirements.txt", lines), "--python", folder_ / "bin" / "python"});
    if (!constraints_.empty())
      arguments.insert(arguments.end(), {"--constraint", write("constraints.txt", constraints_)});
    return run_with_progress(
        uv_pip_command(arguments, stack_.release ? stack_.release->index : "", /*is_extra=*/true),
        "installing");
  }

  /// uv ends with 1 if there is no solution, and with 2 if it could not look for one.
  [[nodiscard]] Completed resolve(const Lines& lines, Strings options = {}) const {
    options.insert(options.begin(), {"install", "--dry-run"});
    Completed completed = uv(options, lines);
    if (completed.status.code != 1)
      require_success(completed, "the package indexes could not be searched");
    return completed;
  }

  void install() {
    const Strings from_wheels = {"install", "--only-binary", ":all:"};
    if (uv(from_wheels, lines_).status.ok()) return;
    check_wheels(0, lines_.size());
    // Building is the last resort, since a newer release may have a source where an older has a
    // wheel.
    if (uv(from_wheels, lines_).status.ok()) return;
    for (std::size_t solved = 0; !resolve(lines_).status.ok();) solved = settle_first_clash(solved);
    const bool has_torch = !stack_.libtorch.is_absent();
    require_success(uv({"install"}, lines_),
                    "the packages asked for could not be installed" +
                        (has_torch ? " beside torch " + stack_.libtorch.version : ""));
  }

  /// Finds by halving the lines that have no wheel by themselves.
  void check_wheels(std::size_t first, std::size_t end) {
    Lines checked;
    for (std::size_t index = first; index < end; ++index) {
      const Line& line = lines_[index];
      if (!line.wanted.name.empty() && line.wanted.url.empty() &&
          (!line.place.empty() || source_ != PinSource::with_option))
        checked.push_back(line);
    }
    if (checked.empty() || resolve(checked, {"--no-deps", "--only-binary", ":all:"}).status.ok())
      return;
    if (end - first > 1) {
      check_wheels(first, (first + end) / 2);
      return check_wheels((first + end) / 2, end);
    }
    Line& line = lines_[first];
    if (const Strings pythons = pythons_with_wheel(line); !pythons.empty()) {
      const std::string& nearest =
          Version(python_.version) < Version(pythons[0]) ? pythons[0] : pythons.back();
      give_way(line, fmt::format(
                         "it has no wheel for Python {}, only for {}; add ,python={} to the stack",
                         python_.version, join(pythons, ", "), nearest));
    } else if (const Completed source = resolve({line}, {"--no-deps"}); !source.status.ok()) {
      give_way(line,
               line.wanted.specifier.empty() ? "no index has a package " + line.wanted.name
                                             : "no index has that version for this machine",
               source.last_words(10));
    } else {
      return;  // a release with no wheel at all is meant to be built
    }
    check_wheels(first, end);
  }

  [[nodiscard]] Strings pythons_with_wheel(const Line& line) const {
    constexpr int kOldest = 6;
    constexpr int kNewest = 16;
    Strings pythons;
    for (int minor = kOldest; minor <= kNewest; ++minor) {
      const std::string python = fmt::format("3.{}", minor);
      const Line unmarked{line.wanted.name + line.wanted.specifier};
      if (python != python_.version &&
          uv({"compile", "--no-deps", "--only-binary", ":all:", "--python-version", python},
             {unmarked})
              .status.ok())
        pythons.push_back(python);
    }
    return pythons;
  }

  /// uv passes over a release with a malformed range, but takes it once it is installed and fixed.
  bool install_with_valid_ranges(const Line& line) {
    const std::string& name = line.wanted.name;
    const TemporaryFolder scratch;
    if (line.wanted.pin().empty() || !fixed_.insert(name).second ||
        !uv({"install", "--no-deps", "--only-binary", ":all:", "--target", scratch.path()}, {line})
             .status.ok())
      return false;
    const std::string headers = packages_in({scratch.path()})[name].headers;
    if (with_valid_ranges(headers) == headers || !uv({"install", "--no-deps"}, {line}).status.ok())
      return false;
    const fs::path file = packages_in(python_.sites).at(name).record / "METADATA";
    write_file_atomically(file, with_valid_ranges(read_file(file)));
    return true;
  }

  /// The first `solved` lines go together. Returns how many do.
  std::size_t settle_first_clash(std::size_t solved) {
    const auto first = [&](std::size_t count) {
      return resolve({lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(count)});
    };
    for (std::size_t unsolved = lines_.size(); unsolved > solved + 1;) {
      const std::size_t middle = (solved + unsolved) / 2;
      (first(middle).status.ok() ? solved : unsolved) = middle;
    }
    if (install_with_valid_ranges(lines_.at(solved))) return solved;
    give_way(lines_.at(solved), "it cannot be installed with the other packages",
             first(solved + 1).last_words(10));
    return solved;
  }

  /// Each as the name of a package, and what it requires in vain.
  [[nodiscard]] std::set<std::pair<std::string, std::string>> unmet_needs(
      const InstalledPackages& packages) const {
    std::set<std::pair<std::string, std::string>> unmet;
    for (const auto& [name, package] : packages) {
      for (const auto& need : package.needs(python_.full_version)) {
        if (packages.count(need.name) > 0 && !need.allows(packages.at(need.name).version))
          unmet.emplace(name, need.name + need.specifier);
      }
    }
    return unmet;
  }

  /// An installer leaves a package in place even if the new ones are not what it requires.
  void move_dependents() {
    const auto earlier = unmet_needs(before_);
    Lines lines = lines_;
    Strings arguments = {"install"};
    for (const auto& unmet : unmet_needs(packages_in(python_.sites))) {
      if (earlier.count(unmet) > 0 || unmet.first == "torch" || is_asked_for(unmet.first)) continue;
      lines.push_back({unmet.first});
      arguments.insert(arguments.end(), {"--only-binary", unmet.first});
    }
    if (lines.size() > lines_.size()) static_cast<void>(uv(arguments, lines));
    const InstalledPackages after = packages_in(python_.sites);
    for (const auto& unmet : unmet_needs(after)) {
      if (earlier.count(unmet) > 0) continue;
      notes_.push_back(fmt::format("{} {} requires {}, which it does not get", unmet.first,
                                   after.at(unmet.first).version, unmet.second));
    }
  }

  void sum_up() {
    InstalledPackages after = packages_in(python_.sites);
    const bool is_keyed = source_ == PinSource::stack_key;
    Strings moved;
    for (const auto& [name, package] : after) {
      const std::string earlier = before_.count(name) > 0 ? before_.at(name).version : "none";
      // Where there was nothing, all is new, and that is no news.
      const bool is_news = before_.count(name) > 0 || (is_keyed && !before_.empty());
      if (is_news && earlier != package.version && !is_asked_for(name))
        moved.push_back(fmt::format("{} {} -> {}", name, earlier, package.version));
    }
    Strings asked;
    for (const auto& line : lines_) {
      asked.push_back(line.text);
      if (!line.loosened.empty())
        notes_.push_back(fmt::format("{} gave way to {}: {}", line.shown,
                                     after[line.wanted.name].version, line.loosened));
    }
    if (moved.empty()) return;
    notes_.push_back(fmt::format("for {}, these had to move too: {}",
                                 is_keyed ? join(asked, ", ") : "its packages", join(moved, ", ")));
  }

  fs::path folder_;
  const Stack& stack_;
  PinSource source_;
  Interpreter python_;
  InstalledPackages before_;
  Lines lines_;
  Lines constraints_;
  std::set<std::string> fixed_;
  Strings notes_;
};

}  // namespace

Strings fill_layer(const fs::path& folder, const Stack& stack, const Requirements& packages,
                   PinSource source) {
  return LayerFiller(folder, stack, packages, source).run();
}

std::string digest_of_local_files(const fs::path& python, const Strings& lines) {
  Strings question = {"digest"};
  std::copy_if(lines.begin(), lines.end(), std::back_inserter(question), may_name_a_file);
  return question.size() == 1 ? "" : ask_about_local_files(python, question);
}

}  // namespace perfrepro
