#include "report/case_labels.hpp"

#include <set>

#include "report/sharing.hpp"

namespace perfrepro {
namespace {

/// The names at the deepest level at which all the paths differ, or numbers if those are private.
Strings distinguishing_tags(const std::set<std::string>& paths) {
  std::vector<fs::path> rest(paths.begin(), paths.end());
  for (bool is_usable = true; is_usable;) {
    Strings tags;
    for (auto& path : rest) {
      const std::string tag = path.filename();
      path = path.parent_path();
      // A home folder is named after a person.
      is_usable = is_usable && !tag.empty() && path.filename() != "home" && anonymous(tag) == tag;
      add_once(tags, tag);
    }
    if (is_usable && tags.size() == paths.size()) return tags;
  }
  Strings numbers;
  while (numbers.size() < paths.size()) numbers.push_back(std::to_string(numbers.size() + 1));
  return numbers;
}

}  // namespace

CaseLabels::CaseLabels(const Archive& archive) {
  std::map<std::string, std::set<std::string>> paths_by_name;
  const auto add = [&](const auto& result) {
    for (const auto& judged : result.cases) {
      const std::string name = workload_of(judged.name());
      paths_by_name[name].insert(lookup(result.workload_files, name));
    }
  };
  for (const auto& run : archive.runs) add(run);
  for (const auto& comparison : archive.comparisons) add(comparison);
  for (const auto& comparison : archive.comparisons) {
    if (!comparison.workloads) continue;
    for (const auto& side : {comparison.workloads->first, comparison.workloads->second})
      paths_by_name[workload_of(side.name)].insert(side.path);
  }
  for (auto& [name, paths] : paths_by_name) {
    if (paths.size() < 2) continue;
    paths.erase("");  // a repro of the catalogue keeps its plain name
    const Strings tags = distinguishing_tags(paths);
    auto tag = tags.begin();
    for (const auto& path : paths) tags_[name][path] = *tag++;
  }
}

std::string CaseLabels::of(const StringMap& workload_files, const std::string& case_name) const {
  const std::string name = workload_of(case_name);
  const auto tags = tags_.find(name);
  const std::string tag =
      tags == tags_.end() ? "" : lookup(tags->second, lookup(workload_files, name));
  return tag.empty() ? case_name : name + " (" + tag + ")" + case_name.substr(name.size());
}

}  // namespace perfrepro
