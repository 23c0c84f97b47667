#include "studies/baseline.hpp"

#include <fmt/format.h>

#include "judge/baselines.hpp"
#include "judge/recording.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

const LimitResult* loose_baseline(const RunCase& judged, Metric metric) {
  for (const auto& limit : judged.limits) {
    if (limit.source == kLocalBaseline && limit.metric == metric && is_loose(limit)) return &limit;
  }
  return nullptr;
}

/// Those that have no latency, or whose baseline is loose and was not chosen by the user.
Strings cases_needing_baseline(const RunResult& result, const ThresholdStore& store,
                               Metric metric) {
  std::map<std::string, Thresholds> by_workload;
  Strings needing;
  for (const auto& judged : result.cases) {
    const std::string name = workload_of(judged.name());
    if (judged.measurement.fault || contains(result.with_unapplied_limits, name)) continue;
    if (by_workload.count(name) == 0) {
      by_workload[name] =
          store.in_force(name, lookup(result.workload_files, name), result.measured.environment);
    }
    const Thresholds& in_force = by_workload[name];
    const auto latency = find_if(in_force, [&](const auto& threshold) {
      return threshold.case_name == judged.name() && threshold.metric == metric &&
             !threshold.is_portable();
    });
    if (latency == in_force.end() ||
        (loose_baseline(judged, metric) != nullptr && latency->accepted.empty()))
      needing.push_back(judged.name());
  }
  return needing;
}

/// Returns the cases that now have a new baseline.
Strings store_baselines(const RunResult& result, const ThresholdStore& store, Metric metric,
                        const Strings& fit) {
  Strings stored;
  if (fit.empty()) return stored;
  RecordRequest request{metric};
  request.is_local = true;
  update_thresholds(store.baseline_file(result.measured.environment), result, [&](Thresholds& own) {
    // Asked again under the lock, since another run may just have stored some.
    const Strings wanted = filtered(cases_needing_baseline(result, store, metric),
                                    [&](const auto& name) { return contains(fit, name); });
    stored.clear();
    for (const auto& change : record_limits(own, result, wanted, request)) {
      if (change.is_recorded()) stored.push_back(change.case_name);
    }
    return !stored.empty();
  });
  return stored;
}

/// Returns those that are fit, and notes why the others are not.
Strings cases_fit_for_baseline(RunResult& result, const Strings& needing, Metric metric) {
  std::map<BaselineDoubt, Strings> by_doubt;
  for (const auto& judged : result.cases) {
    if (contains(needing, judged.name()))
      by_doubt[doubt_as_baseline(judged, metric)].push_back(judged.name());
  }
  for (const auto& [doubt, cause] :
       {std::pair(BaselineDoubt::disturbed, "the machine was busy"),
        std::pair(BaselineDoubt::unsteady, "the processes disagreed")}) {
    const Strings& names = by_doubt[doubt];
    if (names.empty()) continue;
    result.notes.push_back(
        fmt::format("no local baseline was stored for {}, because {}; a quiet run stores one, and "
                    "so does `perfrepro record --local`",
                    names.size() == 1 ? names[0] : counted(names.size(), "case"), cause));
  }
  return by_doubt[BaselineDoubt::none];
}

void note_stored(RunResult& result, const Strings& stored, const fs::path& file, Metric metric) {
  std::size_t first_ones = 0;
  for (auto& judged : result.cases) {
    if (!contains(stored, judged.name())) continue;
    if (const LimitResult* loose = loose_baseline(judged, metric)) {
      result.notes.push_back(fmt::format(
          "the local baseline of {} was tightened from {} to this run's {}", judged.name(),
          loose->format(*loose->recorded), loose->format(loose->measured.estimate)));
      continue;
    }
    ++first_ones;
    if (judged.verdict == Verdict::unchecked)
      judged.reason = "this first run is now the local baseline that later runs are held to";
  }
  if (first_ones == 0) return;
  result.notes.push_back(fmt::format(
      "a local baseline was stored for {}, in {}; it catches slowdowns from now on, but not one "
      "that is already there",
      counted(first_ones, "case"), file.string()));
}

void update_baselines_of_part(RunResult& result, const ThresholdStore& store, Metric metric) {
  const Environment& environment = result.measured.environment;
  if (environment.facts.empty()) return;
  try {
    const Strings fit =
        cases_fit_for_baseline(result, cases_needing_baseline(result, store, metric), metric);
    note_stored(result, store_baselines(result, store, metric, fit),
                store.baseline_file(environment), metric);
  } catch (const Interrupted&) {
    result.provenance.interrupted = true;
  } catch (const std::runtime_error& error) {
    result.notes.push_back(std::string("no local baseline was stored: ") + error.what());
  }
}

}  // namespace

void update_baselines(RunResult& result, const ThresholdStore& store, Metric metric) {
  for (RunResult& part : result.split_by_threads()) {
    update_baselines_of_part(part, store, metric);
    result.provenance.interrupted = result.provenance.interrupted || part.provenance.interrupted;
    for (const auto& note : part.notes) add_once(result.notes, note);
    for (auto& judged : result.cases) {
      for (const auto& updated : part.cases) {
        if (updated.name() == judged.name()) judged.reason = updated.reason;
      }
    }
  }
}

}  // namespace perfrepro
