#include "model/files/threshold_store.hpp"

#include "model/files/threshold_owner.hpp"
#include "model/measurement.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"

namespace perfrepro {
namespace {

Thresholds thresholds_of(const Thresholds& file, const std::string& name, const std::string& path) {
  Thresholds own =
      filtered(file, [&](const auto& threshold) { return belongs_to(threshold, name, path); });
  return take_thresholds_of(own, name, path);
}

/// A folder that cannot be listed would otherwise look empty, and its limits would go unheld.
void require_readable(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator listing(folder, error);
  if (!error || error == std::errc::no_such_file_or_directory) return;
  throw BadInput("cannot read the thresholds folder " + folder.string() + ": " + error.message() +
                 "; make it readable, or name another with --thresholds");
}

}  // namespace

ThresholdStore::ThresholdStore(std::vector<fs::path> folders) : folders_(std::move(folders)) {
  for (const auto& folder : folders_) {
    require_readable(folder);
    for (const auto& file : folder_entries(folder)) {
      // Some editors add this ending, and then hide it.
      if (ends_with(lower_case(file.string()), ".json.txt") && !fs::exists(folder / file.stem()))
        throw BadInput(file.string() + " would be ignored: rename it to " + file.stem().string());
      if (lower_case(file.extension().string()) != ".json" ||
          starts_with(file.filename().string(), "."))
        continue;
      stored_.push_back(read_thresholds(file));
    }
  }
}

Thresholds ThresholdStore::in_force(const std::string& name, const std::string& path,
                                    const Environment& environment) const {
  DistinctThresholds chosen;
  for (const auto& file : stored_) {
    for (const auto& threshold : thresholds_of(file, name, path)) {
      if (holds_in(threshold, environment)) chosen.add_if_new(threshold);
    }
  }
  for (auto& threshold : thresholds_of(baseline(environment), name, path)) {
    threshold.source = kLocalBaseline;
    chosen.add_if_new(threshold);
  }
  return std::move(chosen).take();
}

std::vector<UnappliedLimits> ThresholdStore::unapplied(const WorkloadIdentity& workload,
                                                       const Environment& environment) const {
  return find_unapplied_limits(stored_, baseline(environment), workload, environment);
}

Thresholds ThresholdStore::baseline(const Environment& environment) const {
  const fs::path file = baseline_file(environment);
  std::error_code absent;
  return fs::exists(file, absent) ? read_thresholds(file) : Thresholds{};
}

void ThresholdStore::require_known_workloads(const Strings& workloads) const {
  for (const auto& file : stored_) {
    for (const auto& threshold : file) {
      const std::string workload = workload_of(threshold.case_name);
      if (!threshold.workload_file.empty() || contains(workloads, workload)) continue;
      threshold.origin->at("case").fail(unknown_name("repro", workload, workloads));
    }
  }
}

void ThresholdStore::require_known_cases(const std::string& workload, const Strings& cases,
                                         const std::string& path) const {
  for (const auto& file : stored_) {
    for (const auto& threshold : thresholds_of(file, workload, path)) {
      const auto require = [&](const char* key, const std::string& name) {
        if (!contains(cases, name))
          threshold.origin->at(key).fail(unknown_name("case", name, cases));
      };
      require("case", threshold.case_name);
      if (threshold.is_ratio()) require("relative_to", threshold.relative_to);
    }
  }
}

fs::path ThresholdStore::hardware_file(const Environment& environment) const {
  return folders_.front() / hardware_file_name(environment);
}

fs::path ThresholdStore::baseline_file(const Environment& environment) const {
  // Projects may use the same case names, so each thresholds folder has baselines of its own.
  const fs::path owner = fs::weakly_canonical(fs::absolute(folders_.front())) / "";
  return cache_folder() / "baselines" / short_hash(owner.string()) /
         hardware_file_name(environment);
}

void update_thresholds(const fs::path& file, const RunResult& result,
                       const std::function<bool(Thresholds&)>& change) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(file)).parent_path();
  // The lock would create the folder, which must not be left behind empty.
  if (Thresholds none; !fs::exists(folder) && !change(none)) return;
  const FolderLock lock(folder);
  Thresholds all = fs::exists(file) ? read_thresholds(file) : Thresholds{};
  Strings names;
  for (const auto& judged : result.cases) add_once(names, workload_of(judged.name()));
  Thresholds own;
  for (const auto& name : names)
    own += take_thresholds_of(all, name, lookup(result.workload_files, name));
  if (!change(own)) return;
  all += own;
  write_thresholds(file, std::move(all));
}

}  // namespace perfrepro
