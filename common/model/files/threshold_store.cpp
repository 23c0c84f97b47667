#include "model/files/threshold_store.hpp"

#include "model/measurement.hpp"

namespace perfrepro {
namespace {

/// A result file may come from anywhere, and its hardware becomes a file name.
std::string hardware_file_name(const Environment& environment) {
  return slugify(environment.fact(Fact::hardware)) + ".json";
}

}  // namespace

ThresholdStore::ThresholdStore(std::vector<fs::path> folders) : folders_(std::move(folders)) {
  for (const auto& folder : folders_) {
    for (const auto& file : folder_entries(folder)) {
      if (file.extension() != ".json" || starts_with(file.filename().string(), ".")) continue;
      for (auto& threshold : read_thresholds(file)) stored_.push_back(std::move(threshold));
    }
  }
}

Thresholds ThresholdStore::in_force(const Environment& environment) const {
  Thresholds chosen;
  const auto add = [&](const Threshold& threshold) {
    const auto same = [&](const auto& other) { return other.limits_the_same_as(threshold); };
    if (std::none_of(chosen.begin(), chosen.end(), same)) chosen.push_back(threshold);
  };
  for (const auto& threshold : stored_) {
    const bool on_device =
        threshold.device.empty() || threshold.device == environment.fact(Fact::device);
    if (threshold.source == kPortableFile ? on_device
                                          : threshold.source == hardware_file_name(environment)) {
      add(threshold);
    }
  }
  if (const fs::path baseline = baseline_file(environment); fs::exists(baseline)) {
    for (auto& threshold : read_thresholds(baseline)) {
      threshold.source = kLocalBaseline;
      add(threshold);
    }
  }
  return chosen;
}

void ThresholdStore::require_known_workloads(const Strings& workloads) const {
  for (const auto& threshold : stored_) {
    const std::string workload = workload_of(threshold.case_name);
    if (!threshold.workload_file.empty() || contains(workloads, workload)) continue;
    threshold.origin->at("case").fail(unknown_name("repro", workload, workloads));
  }
}

void ThresholdStore::require_known_cases(const std::string& workload, const Strings& cases) const {
  for (const auto& threshold : stored_) {
    if (workload_of(threshold.case_name) != workload) continue;
    for (const char* key : {"case", "relative_to"}) {
      const auto name = threshold.origin->find(key);
      if (name && !contains(cases, name->text()))
        name->fail(unknown_name("case", name->text(), cases));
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

}  // namespace perfrepro
