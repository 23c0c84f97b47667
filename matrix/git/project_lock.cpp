#include "matrix/git/project_lock.hpp"

#include <fmt/format.h>

#include <set>

#include "matrix/environment_file.hpp"
#include "matrix/git/checkout.hpp"
#include "matrix/lock_file.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

bool names_no_environment(const StackSpec& spec) {
  return spec.origin == StackSpec::Origin::current && spec.file.empty() && !spec.has_no_torch() &&
         spec.keys.count("date") == 0;
}

/// Empty if the file asks for nothing, as a pyproject.toml that only sets up tools.
Strings requirements_in(const fs::path& file) {
  try {
    const EnvironmentFile read = read_environment_file(file);
    Strings lines = read.packages.lines + read.packages.with_torch;
    if (!read.torch.empty()) lines.push_back("torch==" + read.torch);
    std::sort(lines.begin(), lines.end());
    return lines;
  } catch (const BadInput&) {
    return {};
  }
}

}  // namespace

std::optional<ProjectLock> ProjectLock::differing_among(const std::vector<StackSpec>& specs,
                                                        const fs::path& folder,
                                                        const fs::path& work_tree) {
  const fs::path start = fs::weakly_canonical(folder).lexically_relative(work_tree);
  for (fs::path inner = starts_with(start.string(), ".") ? fs::path() : start;;
       inner = inner.parent_path()) {
    for (const char* name : {"uv.lock", "poetry.lock", "pixi.lock", "pylock.toml",
                             "requirements.txt", "pyproject.toml"}) {
      const fs::path file = work_tree / inner / name;
      if (!fs::is_regular_file(file)) continue;
      const bool is_lock = is_lock_file(file);
      if (!is_lock && requirements_in(file).empty()) continue;
      const ProjectLock lock(work_tree, inner / name);
      std::set<Strings> contents;
      for (const auto& spec : specs) {
        const fs::path own = names_no_environment(spec) ? lock.at(spec.value("git")) : fs::path();
        if (!own.empty()) contents.insert(is_lock ? Strings{read_file(own)} : requirements_in(own));
      }
      contents.erase(Strings{});
      return contents.size() > 1 ? std::optional(lock) : std::nullopt;
    }
    if (inner.empty()) return std::nullopt;
  }
}

void ProjectLock::give_to(StackSpec& spec) const {
  const fs::path own = names_no_environment(spec) ? at(spec.value("git")) : fs::path();
  if (own.empty()) return;
  spec.notes.push_back(
      fmt::format("{} differs, so each side has the packages of its own", file_.string()));
  if (!is_lock_file(own)) return start_from_file(own, spec);
  spec.lock = own;
  spec.origin = StackSpec::Origin::folder;
  spec.project = (work_tree_ / file_).parent_path();
}

std::string ProjectLock::commit_bringing(const std::string& package, const std::string& last_good,
                                         const std::string& first_bad, const std::string& good,
                                         const std::string& bad, const std::string& python) const {
  const bool is_upgrade = Version(last_good) < Version(first_bad);
  for (const auto& entry : git_entries(
           work_tree_,
           {"log", "-z", "--reverse", "--first-parent", "--no-show-signature", "--format=%h (%s)",
            (good.empty() ? "HEAD" : good) + ".." + (bad.empty() ? "HEAD" : bad), "--", file_})) {
    const fs::path lock = at(entry.substr(0, entry.find(' ')));
    if (lock.empty()) continue;
    for (const auto& line :
         is_lock_file(lock) ? read_lock(lock, work_tree_, python).lines : requirements_in(lock)) {
      const auto pinned = parse_requirement(line);
      if (!pinned || pinned->name != package || pinned->pin().empty()) continue;
      const Version version(pinned->pin());
      if (!(is_upgrade ? version < Version(first_bad) : Version(first_bad) < version)) return entry;
    }
  }
  return {};
}

fs::path ProjectLock::at(const std::string& revision) const {
  if (revision.empty()) return work_tree_ / file_;
  const std::string commit = find_program("git") ? commit_named(work_tree_, revision) : "";
  if (commit.empty()) return {};
  const fs::path copy = checkouts_folder() / "locks" / commit;
  if (fs::exists(copy / file_)) return copy / file_;
  const Checkout checkout(work_tree_, commit);
  // With the files that it may include, which come first so that a copy is never seen half made.
  Strings names =
      git_entries(checkout.folder(), {"ls-files", "-z", "*requirements*.txt", "*constraints*.txt"});
  names.erase(std::remove(names.begin(), names.end(), file_.string()), names.end());
  names.push_back(file_);
  for (const auto& name : names) {
    if (const auto text = try_read_file(checkout.folder() / name))
      write_file_atomically(copy / name, *text);
  }
  return fs::exists(copy / file_) ? copy / file_ : fs::path();
}

}  // namespace perfrepro
