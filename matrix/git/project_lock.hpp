#pragma once

#include <optional>

#include "model/stack_text.hpp"

namespace perfrepro {

/// The lock file of the user's project, or else its requirements, through its revisions.
class ProjectLock {
 public:
  /// The nearest from `folder` up to `work_tree`, if it differs between two of these stacks.
  static std::optional<ProjectLock> differing_among(const std::vector<StackSpec>& specs,
                                                    const fs::path& folder,
                                                    const fs::path& work_tree);

  /// If the stack names no environment, and its revision has the file, it now begins with that.
  void give_to(StackSpec& spec) const;

  /// The first commit after `good`, up to `bad`, whose file has the package at this version or
  /// beyond it, seen from `good`: its name and its subject. Empty if there is none.
  [[nodiscard]] std::string commit_bringing(const std::string& package,
                                            const std::string& last_good,
                                            const std::string& first_bad, const std::string& good,
                                            const std::string& bad,
                                            const std::string& python) const;

 private:
  ProjectLock(fs::path work_tree, fs::path file)
      : work_tree_(std::move(work_tree)), file_(std::move(file)) {}

  /// A copy in the cache, or with no revision the work tree's own. Empty if it has none.
  [[nodiscard]] fs::path at(const std::string& revision) const;

  fs::path work_tree_;
  /// From the work tree.
  fs::path file_;
};

}  // namespace perfrepro
