#include "matrix/lock_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "machine/host.hpp"
#include "matrix/conda_file.hpp"
#include "matrix/requirement.hpp"
#include "matrix/toml_file.hpp"
#include "model/stack_text.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

bool has_line(const std::string& text, const char* line) {
  return includes("\n" + replace_all(text, "\r", "") + "\n", fmt::format("\n{}\n", line));
}

bool is_pixi_lock(const std::string& text) {
  return has_line(text, "environments:") && has_line(text, "packages:");
}

Json member(const Json& table, const std::string& key) {
  return table.is_object() && table.contains(key) ? table.at(key) : Json();
}

/// A value that may be given once or as a list.
Json each_of(const Json& value) {
  return value.is_array() || value.is_null() ? value : Json::array({value});
}

std::string text_at(const Json& table, const std::string& key) {
  const Json value = member(table, key);
  return value.is_null() ? "" : value.get<std::string>();
}

class LockReader {
 public:
  LockReader(fs::path project, std::string python)
      : project_(std::move(project)), python_(std::move(python)) {}

  LockedPackages read(const Json& lock) {
    if (lock.contains("packages")) {
      groups_ = lock.value("default-groups", Strings{});
      read_pylock(lock.at("packages"));
    } else if (lock.contains("metadata")) {
      read_poetry(lock.at("package"));
    } else {
      read_uv(lock.at("package"), member(member(lock, "manifest"), "requirements"));
    }
    return locked_;
  }

 private:
  [[nodiscard]] bool holds(const std::string& marker) const {
    return marker_holds(marker, python_, groups_);
  }

  void add_release(const Json& package, const Strings& hashes, const std::string& index) {
    std::string line = text_at(package, "name") + "==" + text_at(package, "version");
    for (const auto& hash : hashes) line += hash.empty() ? "" : " --hash=" + hash;
    locked_.lines.push_back(line);
    if (includes(index, "://")) {
      add_once(locked_.indexes, index);
    } else if (!index.empty()) {
      add_once(locked_.lines, "--find-links " + (project_ / index).string());
    }
  }

  void add_address(const Json& package, const std::string& address,
                   const std::string& subdirectory) {
    locked_.lines.push_back(
        fmt::format("{} @ {}{}", text_at(package, "name"), address,
                    subdirectory.empty() ? "" : "#subdirectory=" + subdirectory));
  }

  void add_path(const Json& package, const std::string& path) {
    const fs::path place = (project_ / path).lexically_normal();
    if (contains(Strings{".whl", ".gz", ".zip"}, place.extension().string()))
      return add_address(package, place, "");
    locked_.projects.push_back({text_at(package, "name"), text_at(package, "version"), place});
  }

  /// PEP 751 gives each package its own marker.
  void read_pylock(const Json& packages) {
    for (const Json& package : packages) {
      if (!holds(text_at(package, "marker"))) continue;
      if (const Json vcs = member(package, "vcs"); !vcs.is_null()) {
        add_address(package,
                    fmt::format("{}+{}@{}", text_at(vcs, "type"), text_at(vcs, "url"),
                                text_at(vcs, "commit-id")),
                    text_at(vcs, "subdirectory"));
      } else if (const Json local = package.value("directory", member(package, "archive"));
                 !local.is_null()) {
        local.contains("url")
            ? add_address(package, text_at(local, "url"), text_at(local, "subdirectory"))
            : add_path(package, text_at(local, "path"));
      } else {
        Strings hashes;
        for (const Json& file : files_of(package)) {
          if (const std::string hash = text_at(member(file, "hashes"), "sha256"); !hash.empty())
            hashes.push_back("sha256:" + hash);
        }
        add_release(package, hashes, text_at(package, "index"));
      }
    }
  }

  static Json files_of(const Json& package) {
    Json files = package.value("wheels", package.value("files", Json::array()));
    if (package.contains("sdist")) files.push_back(package.at("sdist"));
    return files;
  }

  static Strings hashes_of(const Json& package) {
    return mapped(files_of(package), [](const Json& file) { return text_at(file, "hash"); });
  }

  /// uv's markers are on the edges from the project at the lock's root, or from a script's needs.
  void read_uv(const Json& packages, const Json& roots) {
    std::vector<Json> edges(roots.begin(), roots.end());
    for (const Json& package : packages) {
      const Json& source = package.at("source");
      if (text_at(source, "editable") != "." && text_at(source, "virtual") != ".") continue;
      edges.push_back({{"name", package.at("name")}});
      const Json groups = member(package, "dev-dependencies");
      const Json wanted = default_groups();
      for (const auto& group : groups.items()) {
        if (wanted == "all" || contains(wanted, group.key()))
          edges += group.value().get<std::vector<Json>>();
      }
    }
    if (edges.empty())
      throw BadInput("it has no project at its root, so it names no one environment");
    std::set<std::pair<const Json*, std::string>> visited;
    while (!edges.empty()) {
      const Json edge = edges.back();
      edges.pop_back();
      if (!holds(text_at(edge, "marker"))) continue;
      const Json& package = target_of(edge, packages);
      Strings parts = edge.value("extra", Strings{});
      parts.emplace_back();
      for (const auto& part : parts) {
        if (!visited.emplace(&package, part).second) continue;
        if (part.empty()) add_uv_package(package);
        for (const Json& next : part.empty()
                                    ? member(package, "dependencies")
                                    : member(member(package, "optional-dependencies"), part))
          edges.push_back(next);
      }
    }
  }

  /// The lock does not hold them.
  [[nodiscard]] Json default_groups() const {
    const fs::path file = project_ / "pyproject.toml";
    const Json project = fs::exists(file) ? parse_toml(read_text_file(file), file) : Json();
    const Json groups = member(member(member(project, "tool"), "uv"), "default-groups");
    return groups.is_null() ? Json::array({"dev"}) : groups;
  }

  static const Json& target_of(const Json& edge, const Json& packages) {
    for (const Json& package : packages) {
      const auto agrees = [&](const char* key) {
        return !edge.contains(key) || edge.at(key) == member(package, key);
      };
      if (agrees("name") && agrees("version") && agrees("source")) return package;
    }
    throw BadInput(fmt::format("it requires {}, and does not list it", text_at(edge, "name")));
  }

  void add_uv_package(const Json& package) {
    const Json& source = package.at("source");
    if (source.contains("registry"))
      return add_release(package, hashes_of(package), text_at(source, "registry"));
    if (source.contains("url"))
      return add_address(package, text_at(source, "url"), text_at(source, "subdirectory"));
    if (!source.contains("git")) return add_path(package, source.front().get<std::string>());
    // ADDRESS?subdirectory=FOLDER&rev=NAME#COMMIT
    const std::string git = text_at(source, "git");
    std::string subdirectory;
    for (const auto& part : split(replace_all(git.substr(0, git.find('#')), "?", "&"), '&')) {
      if (starts_with(part, "subdirectory="))
        subdirectory = replace_all(part.substr(part.find('=') + 1), "%2F", "/");
    }
    add_address(package,
                fmt::format("git+{}@{}", git.substr(0, next_of(git, "?#", 0)),
                            git.substr(git.find('#') + 1)),
                subdirectory);
  }

  /// Since Poetry 2 each package has its markers, one for each group. Before, only edges had them.
  void read_poetry(const Json& packages) {
    std::set<std::string> names;
    for (const Json& package : packages) {
      if (package.value("optional", false) || !is_needed_in_poetry(package, packages, 0)) continue;
      if (!names.insert(package_name(text_at(package, "name"))).second) {
        throw BadInput(
            fmt::format("it has two versions of {}, and no marker to tell them apart; lock it "
                        "again with Poetry 2",
                        text_at(package, "name")));
      }
      const Json source = member(package, "source");
      const std::string type = text_at(source, "type");
      const std::string url = text_at(source, "url");
      if (type == "directory" || type == "file") {
        add_path(package, url);
      } else if (type == "git" || type == "url") {
        add_address(package,
                    type == "url"
                        ? url
                        : fmt::format("git+{}@{}", url, text_at(source, "resolved_reference")),
                    text_at(source, "subdirectory"));
      } else {
        add_release(package, hashes_of(package), url);
      }
    }
  }

  [[nodiscard]] bool is_needed_in_poetry(const Json& package, const Json& packages,
                                         int depth) const {
    constexpr int kDeepest = 8;
    if (package.contains("groups")) {
      const Json markers = member(package, "markers");
      const Json& groups = package.at("groups");
      return any_of(groups, [&](const Json& group) {
        return holds(markers.is_string() ? markers.get<std::string>()
                                         : text_at(markers, group.get<std::string>()));
      });
    }
    bool is_required = false;
    for (const Json& other : packages) {
      const Json needs = member(other, "dependencies");
      for (const auto& need : needs.items()) {
        if (package_name(need.key()) != package_name(text_at(package, "name"))) continue;
        for (const Json& edge : each_of(need.value())) {
          // An optional one is there for an extra that the project has asked for.
          const std::string marker = text_at(edge, "markers");
          is_required = true;
          if ((includes(marker, "extra") || holds(marker)) &&
              (depth == kDeepest || is_needed_in_poetry(other, packages, depth + 1)))
            return true;
        }
      }
    }
    return !is_required;
  }

  fs::path project_;
  std::string python_;
  Strings groups_;
  LockedPackages locked_;
};

/// NAME=VERSION=BUILD, which any mirror of the channel serves.
std::string conda_spec_of(const std::string& address) {
  std::string spec =
      replace_all(replace_all(fs::path(address).filename().string(), ".tar.bz2", ""), ".conda", "");
  for (int part = 0; part < 2 && includes(spec, "-"); ++part) spec[spec.rfind('-')] = '=';
  return replace_all(replace_all(spec, "%21", "!"), "%2B", "+");
}

LockedPackages read_pixi_lock(const std::string& text, const fs::path& file,
                              const fs::path& project) {
  LockedPackages locked;
  for (const auto& [kind, addresses] :
       parse_pixi_lock(text, file, "linux-" + replace_all(machine_architecture(), "x86_", ""))) {
    for (const auto& address : addresses) {
      if (kind == "conda" && includes(address, "/conda-forge/")) {
        locked.conda.push_back(conda_spec_of(address));
      } else if (kind == "conda_source" && !includes(address, "://")) {
        // NAME[DIGEST] @ FOLDER
        locked.projects.push_back(
            {"", "", (project / trim(address.substr(address.find('@') + 1))).lexically_normal()});
      } else if (kind != "pypi") {
        throw BadInput(
            fmt::format("{} cannot be installed as it is, because {} is not from conda-forge; run "
                        "`pixi install`, and give .pixi/envs/default",
                        file.string(), fs::path(address).filename().string()));
      } else if (includes(address, "://")) {
        locked.lines.push_back(
            starts_with(address, "direct+") ? address.substr(address.find('+') + 1) : address);
      } else {
        locked.projects.push_back({"", "", (project / address).lexically_normal()});
      }
    }
  }
  return locked;
}

/// Gives the file's name to what goes wrong in reading its TOML.
template <class Read>
auto reading_toml(const fs::path& file, const Read& read) {
  const Json lock = parse_toml(read_text_file(file), file);
  try {
    return read(lock);
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("{} is not a lock file as uv, Poetry or pip write it: {}",
                               file.string(), error.what()));
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{} cannot be a stack: {}", file.string(), error.what()));
  }
}

}  // namespace

bool is_lock_file(const fs::path& file) {
  const std::string text = read_text_file(file);
  return has_line(text, "[[package]]") || has_line(text, "[[packages]]") || is_pixi_lock(text);
}

std::string pythons_of_lock(const fs::path& file) {
  if (is_pixi_lock(read_text_file(file))) return {};
  return reading_toml(file, [](const Json& lock) {
    std::string wanted =
        text_at(lock, "requires-python") + text_at(member(lock, "metadata"), "python-versions");
    wanted = replace_all(replace_all(wanted, " ", ""), "^", ">=");
    // Poetry's "3.11", "3.11.*" and "~3.11" mean that minor release.
    const Version minor(wanted.substr(starts_with(wanted, "~") ? 1 : 0));
    if (!minor.empty()) return "==" + minor.first_parts(2).text() + ".*";
    return Requirement{"python", "", wanted}.is_valid() ? wanted : std::string();
  });
}

LockedPackages read_lock(const fs::path& file, const fs::path& project, const std::string& python) {
  if (const std::string text = read_text_file(file); is_pixi_lock(text))
    return read_pixi_lock(text, file, project);
  return reading_toml(file,
                      [&](const Json& lock) { return LockReader(project, python).read(lock); });
}

}  // namespace perfrepro
