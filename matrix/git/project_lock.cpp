#include "matrix/git/project_lock.hpp"

#include <set>

#include "matrix/git/checkout.hpp"
#include "matrix/install/layer.hpp"
#include "matrix/lock_file.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

bool names_no_environment(const StackSpec& spec) {
  return spec.origin == StackSpec::Origin::current && spec.file.empty() && !spec.has_no_torch();
}

}  // namespace

std::optional<ProjectLock> ProjectLock::differing_among(const std::vector<StackSpec>& specs,
                                                        const fs::path& folder,
                                                        const fs::path& work_tree) {
  const fs::path start = fs::weakly_canonical(folder).lexically_relative(work_tree);
  for (fs::path inner = starts_with(start.string(), ".") ? fs::path() : start;;
       inner = inner.parent_path()) {
    for (const char* name : {"uv.lock", "poetry.lock", "pixi.lock", "pylock.toml"}) {
      if (!fs::is_regular_file(work_tree / inner / name)) continue;
      const ProjectLock lock(work_tree, inner / name);
      std::set<std::string> texts;
      for (const auto& spec : specs) {
        const fs::path own = names_no_environment(spec) ? lock.at(spec.value("git")) : fs::path();
        if (!own.empty()) texts.insert(read_file(own));
      }
      return texts.size() > 1 ? std::optional(lock) : std::nullopt;
    }
    if (inner.empty()) return std::nullopt;
  }
}

void ProjectLock::give_to(StackSpec& spec) const {
  if (!names_no_environment(spec)) return;
  spec.lock = at(spec.value("git"));
  if (spec.lock.empty()) return;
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
    for (const auto& line : lock.empty() ? Strings{} : read_lock(lock, work_tree_, python).lines) {
      const auto pinned = parse_requirement(line);
      if (!pinned || pinned->name != package) continue;
      const Version version(pinned->pin());
      if (!(is_upgrade ? version < Version(first_bad) : Version(first_bad) < version)) return entry;
    }
  }
  return {};
}

fs::path ProjectLock::at(const std::string& revision) const {
  if (revision.empty()) return work_tree_ / file_;
  const std::string commit = commit_named(work_tree_, revision);
  if (commit.empty() || git_entries(work_tree_, {"ls-tree", "-z", commit, "--", file_}).empty())
    return {};
  const std::string text =
      join(git_entries(work_tree_, {"cat-file", "blob", commit + ":" + file_.string()}), "");
  fs::path copy = checkouts_folder() / "locks" / digest_of({text}) / file_.filename();
  if (!fs::exists(copy)) write_file_atomically(copy, text);
  return copy;
}

}  // namespace perfrepro
