#include "model/files/threshold_store.hpp"

#include "model/files/threshold_owner.hpp"
#include "model/measurement.hpp"
#include "support/folder_lock.hpp"

namespace perfrepro {
namespace {

/// A result file may come from anywhere, and its hardware becomes a file name.
std::string hardware_file_name(const Environment& environment) {
  return slugify(environment.fact(Fact::hardware)) + ".json";
}

bool holds_in(const Threshold& threshold, const Environment& environment) {
  if (threshold.source != kPortableFile) return threshold.source == hardware_file_name(environment);
  return threshold.device.empty() || threshold.device == environment.fact(Fact::device);
}

}  // namespace

ThresholdStore::ThresholdStore(std::vector<fs::path> folders) : folders_(std::move(folders)) {
  for (const auto& folder : folders_) {
    for (const auto& file : folder_entries(folder)) {
      if (file.extension() != ".json" || starts_with(file.filename().string(), ".")) continue;
      stored_.push_back(read_thresholds(file));
    }
  }
}

Thresholds ThresholdStore::in_force(const std::string& name, const std::string& path,
                                    const Environment& environment) const {
  Thresholds chosen;
  for (Thresholds file : stored_) {
    for (const auto& threshold : take_thresholds_of(file, name, path)) {
      if (holds_in(threshold, environment)) add_if_new(chosen, threshold);
    }
  }
  if (const fs::path file = baseline_file(environment); fs::exists(file)) {
    Thresholds baseline = read_thresholds(file);
    for (auto& threshold : take_thresholds_of(baseline, name, path)) {
      threshold.source = kLocalBaseline;
      add_if_new(chosen, threshold);
    }
  }
  return chosen;
}

Strings ThresholdStore::namesakes_with_limits(const std::string& name, const std::string& path,
                                              const Environment& environment) const {
  Strings others;
  for (const auto& file : stored_) {
    for (const auto& threshold : file) {
      if (!holds_in(threshold, environment)) continue;
      if (belongs_to(threshold, name, path)) return {};
      if (workload_of(threshold.case_name) == name)
        add_once(others, (threshold.folder / threshold.workload_file).lexically_normal().string());
    }
  }
  return others;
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
  for (Thresholds file : stored_) {
    for (const auto& threshold : take_thresholds_of(file, workload, path)) {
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
  for (const auto& name : names) {
    for (auto& threshold : take_thresholds_of(all, name, lookup(result.workload_files, name)))
      own.push_back(std::move(threshold));
  }
  if (!change(own)) return;
  all.insert(all.end(), own.begin(), own.end());
  write_thresholds(file, std::move(all));
}

}  // namespace perfrepro
