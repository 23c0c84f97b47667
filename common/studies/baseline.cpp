#include "studies/baseline.hpp"

#include <fmt/format.h>

#include "judge/recording.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

Strings cases_without_latency(const RunResult& result, const ThresholdStore& store, Metric metric) {
  std::map<std::string, Thresholds> by_workload;
  Strings missing;
  for (const auto& judged : result.cases) {
    const std::string name = workload_of(judged.name());
    if (by_workload.count(name) == 0) {
      by_workload[name] =
          store.in_force(name, lookup(result.workload_files, name), result.measured.environment);
    }
    const Thresholds& in_force = by_workload[name];
    const bool has_latency =
        std::any_of(in_force.begin(), in_force.end(), [&](const auto& threshold) {
          return threshold.case_name == judged.name() && threshold.metric == metric &&
                 !threshold.is_ratio();
        });
    if (!has_latency) missing.push_back(judged.name());
  }
  return missing;
}

/// Returns the cases that now have a baseline.
Strings add_baselines(const RunResult& result, const ThresholdStore& store, Metric metric) {
  Strings stored;
  if (cases_without_latency(result, store, metric).empty()) return stored;
  RecordRequest request{metric};
  request.is_local = true;
  update_thresholds(store.baseline_file(result.measured.environment), result, [&](Thresholds& own) {
    // Asked again under the lock, since another run may just have stored some.
    const Strings missing = cases_without_latency(result, store, metric);
    stored.clear();
    for (const auto& change : record_limits(own, result, missing, request)) {
      if (change.is_recorded()) stored.push_back(change.case_name);
    }
    return !stored.empty();
  });
  return stored;
}

}  // namespace

void store_missing_baselines(RunResult& result, const ThresholdStore& store, Metric metric) {
  const Environment& environment = result.measured.environment;
  if (environment.facts.empty()) return;
  Strings stored;
  try {
    stored = add_baselines(result, store, metric);
  } catch (const Interrupted&) {
    result.provenance.interrupted = true;
  } catch (const std::runtime_error& error) {
    result.notes.push_back(std::string("no local baseline was stored: ") + error.what());
  }
  if (stored.empty()) return;
  for (auto& judged : result.cases) {
    if (!contains(stored, judged.name()) || judged.verdict != Verdict::unchecked) continue;
    judged.reason = "this first run is now the local baseline that later runs are held to";
  }
  result.notes.push_back(
      fmt::format("{} has no stored threshold for {}, so a local baseline was stored in {}",
                  environment.fact(Fact::hardware), counted(stored.size(), "case"),
                  store.baseline_file(environment).string()));
}

}  // namespace perfrepro
