#include "studies/roofline.hpp"

#include "judge/roofline.hpp"
#include "model/files/peaks_store.hpp"
#include "model/weighted_sum.hpp"
#include "ops/profile/work_count.hpp"
#include "studies/tracing.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

Tf32Use tf32_use(const Measurement& measurement, const Environment& loaded) {
  StringMap settings = measurement.notes.settings;
  settings.insert(loaded.settings.begin(), loaded.settings.end());
  const auto is_on = [&](const char* key) { return loaded.on_gpu() && settings[key] == "on"; };
  return {is_on("cudnn.tf32"), is_on("matmul.tf32")};
}

/// A replay's sum does the work of its ops, each as often as it counts.
void add_up_work(RunResult& result) {
  const std::vector<Measurement> all = result.measurements();
  for (auto& judged : result.cases) {
    if (!judged.measurement.is_sum) continue;
    Work sum;
    for (const auto& [name, count] : weights_behind(judged.name(), all)) {
      const Work part = find_measurement(all, name)->notes.work.value_or(Work{});
      for (const auto& [precision, flops] : part.flops) sum.flops[precision] += count * flops;
      for (const auto amount : {&Work::bytes, &Work::new_bytes, &Work::ops})
        sum.*amount += count * part.*amount;
    }
    if (sum.ops > 0) judged.measurement.notes.work = sum;
  }
}

}  // namespace

bool MachinePeaks::must_measure(const Environment& loaded) {
  if (!peaks_ && failure_.empty()) peaks_ = kept_peaks(loaded);
  return !peaks_ && failure_.empty();
}

const std::optional<Peaks>& MachinePeaks::of(const Environment& loaded) {
  if (!must_measure(loaded)) return peaks_;
  try {
    const Testbed::Lease quiet = testbed_.take_quiet();
    const MeasuredPeaks measured = testbed_.measure_peaks(loaded);
    peaks_ = measured.peaks;
    // Too low a peak would loosen every later limit.
    if (!measured.was_disturbed) keep_peaks(loaded, *peaks_);
  } catch (const CannotMeasure& error) {
    failure_ = error.what();
  } catch (const BadInput& error) {
    progress(std::string("this machine's peaks will be measured again next time: ") + error.what());
  }
  return peaks_;
}

void add_counted_work(RunResult& result, const Side& side, const MeasureOptions& options) {
  std::map<std::string, Measurement*> uncounted;
  const int threads = side.subject.device.is_gpu() ? 0 : side.subject.own_threads;
  TracingPlan plan{{}, /*processes=*/1, /*for_replay=*/true, /*only_counts_work=*/true};
  for (auto& judged : result.cases) {
    Measurement& measurement = judged.measurement;
    if (measurement.notes.work) measurement.notes.work->threads = threads;
    if (measurement.fault || measurement.notes.work || measurement.is_sum) continue;
    uncounted[kCallMarker + judged.name()] = &measurement;
    plan.cases.push_back(judged.name());
  }
  if (plan.cases.empty()) return;
  const auto fault = fault_of([&] {
    trace_sides({side}, plan, options, [&](std::size_t /*side*/, const Trace& trace) {
      for (const HostEvent* call : traced_calls(trace)) {
        Measurement& measurement = *uncounted.at(*call->name);
        Work work = count_work(trace, *call, tf32_use(measurement, result.measured.environment));
        work.threads = threads;
        if (work.ops > 0) measurement.notes.work = work;
      }
    });
  });
  if (fault)
    result.notes.push_back("the work of " + side.subject.workload +
                           " was not counted: " + fault->reason);
  add_up_work(result);
  for (auto& judged : result.cases) {
    if (result.peaks) judged.share_of_peak = share_of_peak(judged.measurement, *result.peaks);
  }
}

}  // namespace perfrepro
