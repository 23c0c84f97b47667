#include <fmt/format.h>

#include "matrix/axes/axis.hpp"

namespace perfrepro {

Axis commit_axis(const fs::path& work_tree, const std::string& good, const std::string& bad) {
  const auto commits = [&](const std::string& from, const std::string& to) {
    Strings found =
        git_entries(work_tree, {"log", "-z", "--first-parent", "--reverse", "--no-show-signature",
                                "--format=%H", fmt::format("{}..{}", from, to), "--"});
    if (!found.empty() && !to.empty()) found.pop_back();
    return found;
  };
  // Git takes an empty end of a range for HEAD.
  Strings between = commits(good, bad);
  if (between.empty()) {
    between = commits(bad, good);
    std::reverse(between.begin(), between.end());
  }
  return {between, {}, "each is a checkout in perfrepro's cache, and no download"};
}

}  // namespace perfrepro
