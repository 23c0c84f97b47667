#pragma once

#include <optional>
#include <string>

#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// The top of the git work tree that holds a folder; empty if none does. It starts no program.
fs::path work_tree_holding(const fs::path& folder);

/// The commit that a name stands for; empty if the repository has none.
std::string commit_named(const fs::path& work_tree, const std::string& ref);

struct Revision {
  /// Empty outside a repository, or if git cannot tell.
  std::string commit;
  /// Tracked files differ from it.
  bool is_dirty = false;
};

Revision revision_of(const fs::path& work_tree);

/// Its .git, which linked work trees share.
fs::path git_folder_of(const fs::path& work_tree);

/// Holds every checkout.
fs::path checkouts_folder();

/// Runs git in a work tree, and returns its output split at NUL, as `-z` gives it. Throws
/// CannotMeasure.
Strings git_entries(const fs::path& work_tree, const Strings& arguments);

/// One commit of the user's repository, with its submodules, in a folder of the cache that is this
/// object's alone. The user's repository is only read. A folder is used again once it is free, so
/// going from one commit to the next writes only the files that differ.
class Checkout {
 public:
  /// Throws CannotMeasure.
  Checkout(fs::path work_tree, const std::string& ref);

  /// Undoes one commit's changes. Throws CannotMeasure, as when later commits build on them.
  void revert(const std::string& ref) const;

  [[nodiscard]] const fs::path& work_tree() const { return work_tree_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& commit() const { return commit_; }
  /// The submodules that are empty here, because the user's repository lacks their commit.
  [[nodiscard]] const Strings& empty_submodules() const { return empty_submodules_; }

  /// A source of a compiled language that differs from the work tree's; empty if none does.
  [[nodiscard]] std::string changed_compiled_source() const;

  /// The folders that hold the repository's importable packages, here or in the work tree, relative
  /// to its top: those of each Python project in it, and their src/, lib/ and python/.
  [[nodiscard]] Strings source_folders() const;

  /// Where a path of the work tree is in the checkout; nothing for a path outside it.
  [[nodiscard]] std::optional<fs::path> counterpart(const fs::path& path) const;

 private:
  void take_free_folder();
  void check_out(const fs::path& source, const std::string& commit, const fs::path& target);

  fs::path work_tree_;
  std::string commit_;
  fs::path folder_;
  Descriptor lock_;
  Strings empty_submodules_;
  /// The files that may differ from the work tree's.
  std::vector<fs::path> changed_;
};

}  // namespace perfrepro
