#include "studies/baseline.hpp"

#include <fmt/format.h>

#include "judge/recording.hpp"
#include "support/file_lock.hpp"

namespace perfrepro {

void store_missing_baselines(RunResult& result, const ThresholdStore& store, Metric metric) {
  const Environment& environment = result.measured.environment;
  if (environment.facts.empty()) return;
  const fs::path file = store.baseline_file(environment);
  const FileLock lock(file.string() + ".lock", "storing a baseline");
  const Thresholds in_force = store.in_force(environment);
  Strings missing;
  for (const auto& judged : result.cases) {
    const bool has_latency =
        std::any_of(in_force.begin(), in_force.end(), [&](const auto& threshold) {
          return threshold.case_name == judged.name() && threshold.metric == metric &&
                 !threshold.is_ratio() &&
                 !threshold.is_baseline_of_other_than(
                     lookup(result.workload_files, workload_of(judged.name())));
        });
    if (!has_latency) missing.push_back(judged.name());
  }
  Thresholds baseline = fs::exists(file) ? read_thresholds(file) : Thresholds{};
  std::size_t stored = 0;
  RecordRequest request{metric};
  request.is_local = true;
  for (const auto& change : record_limits(baseline, result, missing, request)) {
    if (!change.left_out.empty()) continue;
    ++stored;
    for (auto& judged : result.cases) {
      if (judged.name() != change.case_name || judged.verdict != Verdict::unchecked) continue;
      judged.reason = "this first run is now the local baseline that later runs are held to";
    }
  }
  if (stored == 0) return;
  write_thresholds(file, baseline);
  result.notes.push_back(
      fmt::format("{} has no stored threshold for {}, so a local baseline was stored in {}",
                  environment.fact(Fact::hardware), counted(stored, "case"), file.string()));
}

}  // namespace perfrepro
