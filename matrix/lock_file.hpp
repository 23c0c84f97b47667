#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

/// uv.lock, poetry.lock, pylock.toml and pixi.lock.
namespace perfrepro {

/// One of the user's own, which is imported from where it lies.
struct LockedProject {
  std::string name;
  std::string version;
  fs::path folder;
};

/// What a lock installs on this machine, with no extra and with its default groups.
struct LockedPackages {
  /// Of a requirements file, each with its hashes.
  Strings lines;
  /// Those that the lock names.
  Strings indexes;
  std::vector<LockedProject> projects;
  /// Builds of conda-forge, as NAME=VERSION=BUILD.
  Strings conda;
};

/// By its content, since a copy may have any name.
bool is_lock_file(const fs::path& file);

/// The Pythons that it is for, such as ">=3.10"; empty if it does not tell. Throws BadInput.
std::string pythons_of_lock(const fs::path& file);

/// `python` is such as "3.11.7", and the lock's paths start from `project`. Throws BadInput.
LockedPackages read_lock(const fs::path& file, const fs::path& project, const std::string& python);

}  // namespace perfrepro
