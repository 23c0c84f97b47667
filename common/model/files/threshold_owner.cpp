#include "model/files/threshold_owner.hpp"

#include <algorithm>
#include <cctype>

#include "model/measurement.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

enum class OwnerMatch { same_path, moved, by_name, none };

OwnerMatch match_owner(const Threshold& threshold, const std::string& name, const fs::path& path) {
  throw_if_interrupted();
  const std::string stored_name = workload_of(threshold.case_name);
  if (stored_name != name && stored_name != ascii_name(name)) return OwnerMatch::none;
  const fs::path stored = threshold.workload_file;
  if (stored.is_absolute()) return stored == path ? OwnerMatch::same_path : OwnerMatch::none;
  if (!stored.has_parent_path() || path.empty()) {
    // Files whose names differ in letters outside ASCII alone share their ASCII name.
    const bool is_other = stored_name != name && !stored.empty() && stored != path.filename();
    return is_other ? OwnerMatch::none : OwnerMatch::by_name;
  }
  const fs::path recorded = (threshold.folder / stored).lexically_normal();
  std::error_code absent;
  if (recorded == path || fs::equivalent(recorded, path, absent)) return OwnerMatch::same_path;
  // The thresholds folder may have been copied, or recorded from another machine's result.
  const bool has_moved = !fs::exists(recorded, absent) && recorded.filename() == path.filename() &&
                         recorded.parent_path().filename() == path.parent_path().filename();
  return has_moved ? OwnerMatch::moved : OwnerMatch::none;
}

Threshold under_name(Threshold threshold, const std::string& name) {
  const std::size_t length = workload_of(threshold.case_name).size();
  threshold.case_name.replace(0, length, name);
  if (threshold.is_ratio()) threshold.relative_to.replace(0, length, name);
  return threshold;
}

}  // namespace

std::string ascii_name(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
      '_');
  return name;
}

bool belongs_to(const Threshold& threshold, const std::string& name, const std::string& path) {
  return match_owner(threshold, name, path) != OwnerMatch::none;
}

Thresholds take_thresholds_of(Thresholds& all, const std::string& name, const std::string& path) {
  DistinctThresholds taken;
  for (const auto wanted : {OwnerMatch::same_path, OwnerMatch::moved, OwnerMatch::by_name}) {
    Thresholds rest;
    for (auto& threshold : all) {
      if (match_owner(threshold, name, path) != wanted ||
          !taken.add_if_new(under_name(threshold, name)))
        rest.push_back(std::move(threshold));
    }
    all = std::move(rest);
  }
  return std::move(taken).take();
}

}  // namespace perfrepro
