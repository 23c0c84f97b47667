#include "model/files/unapplied_limits.hpp"

#include "model/files/threshold_owner.hpp"
#include "model/measurement.hpp"

namespace perfrepro {
namespace {

using Why = UnappliedLimits::Why;

bool is_misnamed(const std::string& file_name, const Environment& environment) {
  if (file_name == kPortableFile) return false;
  const std::string stem = slugify(fs::path(file_name).stem().string());
  const std::string own = slugify(environment.fact(Fact::hardware));
  if (includes("-" + own + "-", "-" + stem + "-")) return true;
  if (ends_with(stem, "-thread") || ends_with(stem, "-threads")) return false;
  const Strings makes = {"nvidia", "tesla", "quadro", "geforce", "titan", "grid", "a100"};
  return !contains(makes, stem.substr(0, stem.find('-')));
}

/// The workload that an entry is for. A bare file name is looked for beside this one.
fs::path recorded_path(const Threshold& threshold, const WorkloadIdentity& workload) {
  const fs::path stored = threshold.workload_file;
  const fs::path folder =
      stored.has_parent_path() ? threshold.folder : fs::path(workload.path).parent_path();
  return (folder / stored).lexically_normal();
}

bool may_have_become(const Threshold& threshold, const WorkloadIdentity& workload) {
  if (workload.path.empty() || threshold.workload_file.empty()) return false;
  const std::string own_part = threshold.case_name.substr(threshold.case_name.find('/'));
  std::error_code unknown;
  // A command has the digest of its arguments after its script.
  const fs::path path = recorded_path(threshold, workload);
  const std::string file = path.filename();
  return contains(workload.cases, workload.name + own_part) && !fs::exists(path, unknown) &&
         !fs::exists(path.parent_path() / file.substr(0, file.rfind('#')), unknown);
}

}  // namespace

std::string hardware_file_name(const Environment& environment) {
  return slugify(environment.fact(Fact::hardware)) + ".json";
}

bool holds_in(const Threshold& threshold, const Environment& environment) {
  if (threshold.source != kPortableFile) return threshold.source == hardware_file_name(environment);
  return threshold.device.empty() || threshold.device == environment.fact(Fact::device);
}

std::vector<UnappliedLimits> find_unapplied_limits(const std::vector<Thresholds>& stored,
                                                   const Thresholds& baseline,
                                                   const WorkloadIdentity& workload,
                                                   const Environment& environment) {
  // More would not be read, and a file may have a million entries.
  constexpr std::size_t kMostOfAKind = 3;
  std::map<Why, std::vector<UnappliedLimits>> found;
  const auto add = [&](Why why, const Threshold& threshold, const fs::path& recorded_for = {}) {
    if (found[why].size() < kMostOfAKind)
      add_once(found[why], {why, threshold.folder / threshold.source, recorded_for});
  };
  const auto is_own = [&](const Threshold& threshold) {
    return belongs_to(threshold, workload.name, workload.path);
  };
  bool has_limits = false;
  for (const auto& file : stored) {
    for (const auto& threshold : file) {
      const bool holds = holds_in(threshold, environment);
      if (is_own(threshold)) {
        has_limits = has_limits || holds;
        if (holds || threshold.source == kPortableFile) continue;
        add(is_misnamed(threshold.source, environment) ? Why::misnamed_file : Why::other_hardware,
            threshold);
      } else if (holds && may_have_become(threshold, workload)) {
        add(Why::workload_gone, threshold, recorded_path(threshold, workload));
      } else if (holds && workload_of(threshold.case_name) == workload.name) {
        add(Why::namesake, threshold, recorded_path(threshold, workload));
      }
    }
  }
  if (has_limits) return found[Why::misnamed_file];
  if (!any_of(baseline, is_own)) {
    // A baseline outlives many scratch files, so only one from the same folder counts.
    const fs::path folder = fs::path(workload.path).parent_path();
    for (const auto& threshold : baseline) {
      const fs::path recorded = recorded_path(threshold, workload);
      if (recorded.parent_path() == folder && may_have_become(threshold, workload))
        add(Why::workload_gone, threshold, recorded);
    }
  }
  std::vector<UnappliedLimits> all;
  for (const auto& [why, limits] : found) all += limits;
  return all;
}

}  // namespace perfrepro
