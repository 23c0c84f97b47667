#include "judge/recording.hpp"

#include <algorithm>

#include "judge/growth.hpp"
#include "judge/roofline.hpp"
#include "judge/sequential_test.hpp"
#include "model/stack_text.hpp"
#include "support/units.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

// docs/verdicts.md gives the reason for each margin.
constexpr double kGpuMargin = 0.15;
constexpr double kCpuMargin = 0.40;
constexpr double kMemoryMargin = 0.15;
constexpr double kHostMargin = 1.0;

/// A host that is twice as slow takes twice as long over the rest of a call.
double limit_behind_gpu(double wall, const Measurement& measurement) {
  const double on_device = std::min(wall, measurement.figure(Metric::device).value_or(wall));
  return on_device * (1 + kGpuMargin) + (wall - on_device) * (1 + kHostMargin);
}

/// Launching hides behind the GPU's work only while the host keeps up. Nothing if it would.
std::optional<double> limit_of_slow_host(const Measurement& measurement,
                                         const RecordRequest& request) {
  const bool is_shared_latency = request.metric == Metric::wall && request.relative_to.empty() &&
                                 !request.is_local && !request.margin && !request.is_roofline;
  const auto wall = measurement.figure(Metric::wall);
  const double limit = measurement.launching_ms().value_or(0) * (1 + kHostMargin);
  if (!is_shared_latency || !wall || limit <= limit_behind_gpu(*wall, measurement))
    return std::nullopt;
  return limit;
}

double limit_for(double value, const Measurement& measurement, bool on_gpu,
                 const RecordRequest& request) {
  if (request.margin) return value * (1 + *request.margin);
  if (!request.relative_to.empty() || request.metric == Metric::first_call) {
    return value * (1 + kHostMargin);
  }
  if (request.metric == Metric::memory) return value * (1 + kMemoryMargin);
  if (!on_gpu) return value * (1 + kCpuMargin);
  return limit_of_slow_host(measurement, request).value_or(limit_behind_gpu(value, measurement));
}

std::optional<Omission> omission_of(const Measurement& measurement, const Numbers& values,
                                    const RecordRequest& request) {
  if (measurement.fault) return Omission::fault;
  if (!measurement.check) return Omission::unchecked;
  if (values.size() < kFewestProcesses) return Omission::too_few_processes;
  if (request.relative_to.empty() && !request.is_roofline && request.metric == Metric::wall &&
      measurement.launch_bound())
    return Omission::launch_bound;
  return std::nullopt;
}

/// A relative path holds in every checkout. It always has a folder, since a bare name matches any.
fs::path path_to_store(const fs::path& path, const RecordRequest& request) {
  if (request.is_local || path.empty()) return path;
  const fs::path relative = path.lexically_relative(request.folder);
  if (relative.empty()) return path.filename();
  return relative.has_parent_path() ? relative : "." / relative;
}

/// Names the stack by what it loaded and what it set, since `current` will be another one later.
std::string lasting_name(const MeasuredStack& measured) {
  StringMap keys = split_stack(measured.stack).keys;
  keys.erase("source");
  for (const auto& [key, value] : measured.environment.stack_keys()) {
    if (is_version_key(key)) keys[key] = value;
  }
  return join_stack({"", keys});
}

void store_exception(Threshold& threshold, const std::string& stack, const RecordRequest& request,
                     LimitChange& change) {
  auto& exceptions = threshold.exceptions;
  const auto same = find_if(exceptions, [&](const auto& exception) {
    return withhold_in_stack(exception.stack) == stack;
  });
  if (same != exceptions.end()) {
    change.old_limit = same->limit;
    exceptions.erase(same);
  }
  exceptions.push_back({stack, change.limit.limit, request.reason});
}

void store_limit(Threshold& threshold, const Threshold::Recorded& recorded,
                 const RecordRequest& request, const LimitChange& change) {
  threshold.limit = change.limit.limit;
  threshold.recorded = recorded;
  if (request.fixed_below) {
    threshold.known = {*request.fixed_below, request.reason};
  } else if (!request.reason.empty()) {
    threshold.accepted.push_back(
        {recorded.date, change.old_limit, threshold.limit, request.reason});
  }
  // Once the figure is under that mark, the slowdown is gone and the new limit is a plain one.
  if (threshold.known && recorded.value <= threshold.known->fixed_below) threshold.known.reset();
}

/// The entry for what the request limits: the stored one, or else one without figures.
Threshold entry_for(const Thresholds& thresholds, const Measurement& measurement,
                    const Environment& environment, const RecordRequest& request) {
  Threshold fresh;
  fresh.case_name = measurement.name;
  fresh.metric = request.metric;
  fresh.relative_to = request.relative_to;
  if (request.is_roofline) fresh.roofline = Threshold::Roofline{};
  fresh.device = fresh.is_portable() ? environment.fact(Fact::device) : "";
  fresh.unit = fresh.is_portable() ? "" : unit_of(request.metric);
  const auto stored =
      find_if(thresholds, [&](const auto& other) { return other.limited() == fresh.limited(); });
  return stored == thresholds.end() ? fresh : *stored;
}

/// Turns the times into multiples of the roofline. The stored work stays unless the case has
/// changed, since the multiples of other machines are of it.
std::optional<Omission> relate_to_roofline(Numbers& values, Threshold& entry,
                                           const RunResult& result,
                                           const Measurement& measurement) {
  const auto& work = measurement.notes.work;
  if (!work) return Omission::no_work;
  if (!result.peaks) return Omission::no_peaks;
  if (entry.limit == 0 || !is_same_work(entry.roofline->work, *work)) entry.roofline = {*work};
  const auto roofline = roofline_ms(entry.roofline->work, *result.peaks);
  if (!roofline) return Omission::precision_missing;
  for (double& value : values) value /= *roofline;
  return std::nullopt;
}

/// A roofline limit is made from the machine that is furthest from its roofline.
Threshold::Recorded furthest_machine(Threshold& entry, Threshold::Recorded latest) {
  auto& seen = entry.roofline->seen;
  seen[latest.hardware] = round_to_digits(latest.value, 3);
  const auto furthest = max_by(seen, [](const auto& item) { return item.second; });
  if (furthest->first == latest.hardware) return latest;
  if (entry.recorded && entry.recorded->hardware == furthest->first) return *entry.recorded;
  return {furthest->second, latest.date, 0, "", furthest->first};
}

LimitChange record_case(Thresholds& thresholds, const RunResult& result,
                        const Measurement& measurement, const Measurement* under,
                        const RecordRequest& request) {
  const Environment& environment = result.measured.environment;
  Threshold entry = entry_for(thresholds, measurement, environment, request);
  LimitChange change{{}, measurement.name};
  change.limit.metric = request.metric;
  change.limit.relative_to = request.relative_to;
  if (entry.limit > 0) change.old_limit = entry.limit;
  Numbers values = under == nullptr
                       ? longest_samples(measurement).values(request.metric, Statistic::greater)
                       : ratios_by_round(measurement, *under, request.metric, Statistic::greater);
  change.fault = measurement.fault;
  change.processes = values.size();
  change.is_roofline = request.is_roofline;
  change.omission = omission_of(measurement, values, request);
  if (request.is_roofline && !change.omission)
    change.omission = relate_to_roofline(values, entry, result, measurement);
  if (request.as_exception && !change.old_limit) change.omission = Omission::no_limit_to_except;
  if (change.omission) return change;

  change.limit.measured = quartiles(values);
  Threshold::Recorded recorded{
      round_to_digits(change.limit.measured.estimate, 4), result.provenance.started.substr(0, 10),
      static_cast<int>(values.size()), join_stack({"", environment.stack_keys()}),
      entry.is_portable() ? environment.fact(Fact::hardware) : ""};
  double limit =
      limit_for(change.limit.measured.estimate, measurement, environment.on_gpu(), request);
  if (request.is_roofline) {
    if (!request.as_exception) recorded = furthest_machine(entry, recorded);
    change.machines = entry.roofline->seen.size();
    limit = recorded.value *
            (1 + request.margin.value_or(roofline_margin(entry.roofline->work, *result.peaks)));
  }
  change.limit.limit = round_up_to_digits(limit, 3);
  entry.workload_file =
      path_to_store(lookup(result.workload_files, workload_of(measurement.name)), request);
  request.as_exception ? store_exception(entry, lasting_name(result.measured), request, change)
                       : store_limit(entry, recorded, request, change);
  const auto is_replaced = [&](const auto& other) { return other.limited() == entry.limited(); };
  remove_where(thresholds, is_replaced);
  thresholds.push_back(std::move(entry));
  return change;
}

}  // namespace

std::vector<LimitChange> record_limits(Thresholds& thresholds, const RunResult& result,
                                       const Strings& cases, const RecordRequest& request) {
  const auto measurements = result.measurements();
  const Measurement* under = find_measurement(measurements, request.relative_to);
  std::vector<LimitChange> changes;
  for (const auto& measurement : measurements) {
    if (!contains(cases, measurement.name) || &measurement == under) continue;
    if (!request.relative_to.empty() && (under == nullptr || under->fault)) {
      changes.push_back({{}, measurement.name, {}, Omission::other_case_unmeasured});
      changes.back().limit.relative_to = request.relative_to;
      continue;
    }
    changes.push_back(record_case(thresholds, result, measurement, under, request));
    if (changes.back().omission || !limit_of_slow_host(measurement, request)) continue;
    // So wide a limit would let slower kernels through.
    RecordRequest on_device = request;
    on_device.metric = Metric::device;
    on_device.fixed_below.reset();
    changes.push_back(record_case(thresholds, result, measurement, under, on_device));
  }
  return changes;
}

}  // namespace perfrepro
