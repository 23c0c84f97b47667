#include "matrix/install/layer_filling.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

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
  command.arguments += question;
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
  bool needs_wheel = false;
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
      Line line{text, parse_requirement(text).value_or(Requirement{}), place,
                place.empty() ? text : fmt::format("{}: '{}'", place, text),
                source == PinSource::inherited};
      line.needs_wheel = !place.empty() || source != PinSource::with_option;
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
    for (const auto& [name, package] : before_) {
      // What was overridden there, as torch's pin of cuDNN may be, stays so.
      const Strings overridden = mapped(unmet_needs(package, before_), &Requirement::name);
      declared.push_back(
          declare_package(python_.sites.at(0), name, package.version, package.headers, overridden));
    }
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
    return any_of(lines_, [&](const Line& line) { return line.wanted.name == name; });
  }

  static void loosen(Line& line, const std::string& cause) {
    line.wanted = {line.wanted.name, line.wanted.extras};
    line.text = line.wanted.name + line.wanted.extras;
    line.loosened = cause;
  }

  [[noreturn]] static void refuse(const Line& line, const std::string& cause) {
    throw CannotMeasure(fmt::format("{} is not available: {}", line.shown, cause));
  }

  /// Drops its version, and the next time the line itself, as far as its source allows.
  void relax(Line& line, const std::string& cause, const std::string& log = "") {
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
    const auto needs = torch.needs(python_.full_version) + mapped(constraints_, &Line::wanted);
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
    const auto is_option = [](const Line& line) { return starts_with(line.text, "-"); };
    remove_where(lines, is_option);
    lines += filtered(lines_, is_option);
    if (arguments.at(0) == "install") arguments.emplace_back("--requirement");
    arguments += {write("requirements.txt", lines), "--python", folder_ / "bin" / "python"};
    if (!constraints_.empty())
      arguments += {"--constraint", write("constraints.txt", constraints_)};
    for (const auto& line : lines) {
      if (line.needs_wheel && !line.wanted.name.empty() && line.wanted.url.empty())
        arguments += {"--only-binary", line.wanted.name};
    }
    // A key wins over the date.
    if (const std::string date = stack_.spec.value("date");
        !date.empty() && source_ != PinSource::stack_key)
      arguments += {"--exclude-newer", date};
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

  /// Building is the last resort, since a newer release may have a source where an older has a
  /// wheel.
  void install() {
    for (std::size_t solved = 0; !uv({"install", "--only-binary", ":all:"}, lines_).status.ok();) {
      if (resolve(lines_).status.ok())
        return require_success(uv({"install"}, lines_),
                               "the packages asked for could not be installed");
      solved = settle_first_failure(solved);
    }
  }

  /// The first `solved` lines go together. Finds by halving the next that does not, and its cause.
  std::size_t settle_first_failure(std::size_t solved) {
    const auto first = [&](std::size_t count) {
      return resolve({lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(count)});
    };
    for (std::size_t unsolved = lines_.size(); unsolved > solved + 1;) {
      const std::size_t middle = (solved + unsolved) / 2;
      (first(middle).status.ok() ? solved : unsolved) = middle;
    }
    Line& line = lines_.at(solved);
    if (const Completed alone = resolve({line}, {"--no-deps"}); alone.status.ok()) {
      if (!install_with_valid_ranges(line))
        relax(line, "it cannot be installed with the other packages",
              first(solved + 1).last_words(10));
    } else if (const Strings pythons = pythons_with_wheel(line); !pythons.empty()) {
      const std::string& nearest =
          Version(python_.version) < Version(pythons[0]) ? pythons[0] : pythons.back();
      relax(line,
            fmt::format("it has no wheel for Python {}, only for {}; add ,python={} to the stack",
                        python_.version, join(pythons, ", "), nearest));
    } else if (!std::exchange(line.needs_wheel, false)) {  // one with no wheel at all is built
      relax(line,
            line.wanted.specifier.empty() ? "no index has a package " + line.wanted.name
                                          : "no index has that version for this machine",
            alone.last_words(10));
    }
    return solved;
  }

  [[nodiscard]] Strings pythons_with_wheel(const Line& line) const {
    constexpr int kOldest = 6;
    constexpr int kNewest = 16;
    Strings pythons;
    for (int minor = kOldest; minor <= kNewest; ++minor) {
      const std::string python = fmt::format("3.{}", minor);
      const Line unmarked{line.wanted.name + line.wanted.specifier};
      if (python != python_.version &&
          uv({"compile", "--no-deps", "--only-binary", ":all:", "--python-version", python + ".99"},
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

  [[nodiscard]] std::vector<Requirement> unmet_needs(const InstalledPackage& package,
                                                     const InstalledPackages& among) const {
    return filtered(package.needs(python_.full_version), [&](const Requirement& need) {
      return among.count(need.name) > 0 && !need.allows(among.at(need.name).version);
    });
  }

  /// An installer leaves a package in place even if the new ones are not what it requires.
  void move_dependents() {
    Lines lines = lines_;
    const InstalledPackages installed = packages_in(python_.sites);
    for (const auto& [name, package] : installed) {
      if (name != "torch" && !is_asked_for(name) && !unmet_needs(package, installed).empty())
        lines.emplace_back(Line{name, {name}}).needs_wheel = true;
    }
    if (lines.size() > lines_.size()) static_cast<void>(uv({"install"}, lines));
    const InstalledPackages after = packages_in(python_.sites);
    for (const auto& [name, package] : after) {
      for (const auto& need : unmet_needs(package, after))
        notes_.push_back(fmt::format("{} {} requires {}{}, which it does not get", name,
                                     package.version, need.name, need.specifier));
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
    for (const auto& line : lines_) {
      if (!line.loosened.empty())
        notes_.push_back(fmt::format("{} was replaced by {}: {}", line.shown,
                                     after[line.wanted.name].version, line.loosened));
    }
    if (moved.empty()) return;
    notes_.push_back(fmt::format(
        "for {}, these had to move too: {}",
        is_keyed ? join(mapped(lines_, &Line::text), ", ") : "its packages", join(moved, ", ")));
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
  const Strings files = filtered(lines, may_name_a_file);
  return files.empty() ? "" : ask_about_local_files(python, Strings{"digest"} + files);
}

}  // namespace perfrepro
