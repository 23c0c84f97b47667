#include "matrix/locked_environment.hpp"

#include <fmt/format.h>

#include "matrix/install/conda.hpp"
#include "matrix/install/installed.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/layer.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/python_environment.hpp"
#include "matrix/lock_file.hpp"
#include "matrix/python_choice.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// The stack's, the project's, the one on PATH, or else the nearest to that which the lock allows.
std::string python_for_lock(const StackSpec& spec) {
  const Requirement wanted{"python", "", pythons_of_lock(spec.lock)};
  const auto fits = [&](const std::string& minor) {
    return !minor.empty() && wanted.allows(minor + ".99");
  };
  if (std::string named = spec.value("python"); !named.empty()) {
    if (fits(named)) return named;
    throw BadInput(fmt::format("{} is for Python {}, and not for {}", spec.lock.string(),
                               wanted.specifier, named));
  }
  const Version projects(trim(try_read_file(spec.project / ".python-version").value_or("")));
  Strings pythons = pythons_by_nearness();
  pythons.insert(pythons.begin(), projects.first_parts(2).text());
  // A lock may also be for one patch release, as in ==3.11.7.
  for (const auto& python : pythons) {
    if (fits(python) || (!python.empty() && Version(python).covers(Version(wanted.pin()))))
      return python;
  }
  throw BadInput(fmt::format("{} is for Python {}, which is not available", spec.lock.string(),
                             wanted.specifier));
}

/// The hashes make a file from pip's own indexes the same file, and a mirror may be all that is in
/// reach. With no hash, a package of the same name there may be another.
void install_locked_lines(const fs::path& folder, const LockedPackages& locked,
                          const std::string& what) {
  if (locked.lines.empty()) return;
  const auto lacks_hash = [](const std::string& line) {
    return includes(line, "==") && !includes(line, "--hash");
  };
  if (any_of(locked.lines, lacks_hash))
    return install_exactly(folder, locked.lines, what, locked.indexes);
  try {
    install_exactly(folder, locked.lines, what, {});
  } catch (const CannotMeasure&) {
    if (locked.indexes.empty()) throw;
    install_exactly(folder, locked.lines, what, locked.indexes);
  }
}

/// As an editable install would, but with no build.
void link_projects(const fs::path& site, const std::vector<LockedProject>& projects) {
  std::string lines;
  for (const auto& [name, version, folder] : projects) {
    lines += fmt::format("import sys; sys.path.append({})\n",
                         json_text(fs::is_directory(folder / "src") ? folder / "src" : folder));
    if (!version.empty()) declare_package(site, package_name(name), version);
  }
  write_file_atomically(site / "projects.pth", lines);
}

}  // namespace

fs::path provide_locked_environment(const StackSpec& spec) {
  const std::string release = python_for_lock(spec);
  const fs::path base = interpreter_of_release(release);
  const LockedPackages locked =
      read_lock(spec.lock, spec.project, require_interpreter(base).full_version);
  Strings identity = locked.lines;
  identity += {release, join(locked.conda, " ")};
  for (const auto& project : locked.projects) identity.push_back(project.folder / project.version);
  fs::path folder = python_layers_folder(std::nullopt) / ("lock-" + digest_of(identity));
  const std::string name = spec.lock.filename();
  make_once(
      folder,
      fmt::format("the {} of {}", counted(locked.lines.size() + locked.conda.size(), "package"),
                  name),
      [&] {
        if (locked.conda.empty()) {
          make_environment_over(folder, base, {});
        } else {
          const Strings builds = locked.conda + Strings{"--no-deps"};
          require_success(conda_create(folder, builds), name + " cannot be installed as it is");
        }
        install_locked_lines(
            folder, locked,
            locked.conda.empty() ? fmt::format("{}, for Python {},", name, release) : name);
        link_projects(require_interpreter(folder / "bin" / "python").sites.at(0), locked.projects);
      });
  return folder;
}

}  // namespace perfrepro
