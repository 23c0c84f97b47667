#include "model/measurement.hpp"

#include <cmath>

#include "machine/gpu_monitor.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// A share of the time; see Sample::kept_waiting.
constexpr double kLongWait = 0.25;

double ratio_of_figures(double over, double under, Metric metric) {
  return std::max(over, resolution_of(metric)) / std::max(under, resolution_of(metric));
}

/// Nothing if either lacks the figure.
std::optional<double> ratio_of_samples(const Sample& over, const Sample& under, Metric metric,
                                       Statistic statistic) {
  const auto top = over.figure(metric, statistic);
  const auto bottom = under.figure(metric, statistic);
  if (!top || !bottom) return std::nullopt;
  const std::size_t turns = std::min(over.turns_ms.size(), under.turns_ms.size());
  if (metric != Metric::wall || statistic != Statistic::typical || turns == 0)
    return ratio_of_figures(*top, *bottom, metric);
  Numbers logarithms;  // so that swapping the sides inverts their median
  for (std::size_t turn = 0; turn < turns; ++turn)
    logarithms.push_back(
        std::log(ratio_of_figures(over.turns_ms[turn], under.turns_ms[turn], metric)));
  return std::exp(median(logarithms));
}

}  // namespace

std::optional<double> Sample::figure(Metric metric, Statistic statistic) const {
  const auto typical = figures.find(metric);
  if (typical == figures.end()) return std::nullopt;
  if (statistic == Statistic::typical) return typical->second;
  if (metric == Metric::memory) return typical->second + kLeakCalls * memory_growth_mib.value_or(0);
  const double mean = means.count(metric) > 0 ? means.at(metric) : typical->second;
  return statistic == Statistic::greater ? std::max(mean, typical->second) : mean;
}

void Fault::raise() const {
  if (verdict == Verdict::skipped) throw CannotRunHere(reason);
  throw CannotMeasure(reason);
}

std::optional<Fault> fault_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const CannotRunHere& error) {
    return Fault{Verdict::skipped, error.what()};
  } catch (const CannotMeasure& error) {
    return Fault{Verdict::error, error.what()};
  }
}

void add_to_phase(Phases& phases, const std::string& name, double ms) {
  for (auto& phase : phases) {
    if (phase.name != name) continue;
    phase.ms += ms;
    return;
  }
  phases.push_back({name, ms});
}

double total_ms(const Phases& phases) { return sum_of(phases, &Phase::ms); }

Phases median_phases(const std::vector<Phases>& repeats) {
  Phases medians;
  std::map<std::string, Numbers> times;
  for (const auto& phases : repeats) {
    for (const auto& phase : phases) {
      add_to_phase(medians, phase.name, 0);
      times[phase.name].push_back(phase.ms);
    }
  }
  for (auto& phase : medians) phase.ms = median(times[phase.name]);
  return medians;
}

Numbers Measurement::values(Metric metric, Statistic statistic) const {
  Numbers found;
  for (const auto& sample : samples) {
    if (const auto value = sample.figure(metric, statistic))
      found.push_back(std::max(*value, resolution_of(metric)));
  }
  return found;
}

std::optional<double> Measurement::figure(Metric metric, Statistic statistic) const {
  Numbers found;
  for (const auto& sample : samples) {
    if (const auto value = sample.figure(metric, statistic)) found.push_back(*value);
  }
  return found.empty() ? std::nullopt : std::optional(median(found));
}

std::optional<double> Measurement::median_of(std::optional<double> Sample::*member) const {
  Numbers found;
  for (const auto& sample : samples) {
    if (const auto& value = sample.*member) found.push_back(*value);
  }
  return found.empty() ? std::nullopt : std::optional(median(found));
}

std::optional<double> Measurement::in_most_processes(std::optional<double> Sample::*member) const {
  std::size_t count = 0;
  for (const auto& sample : samples) count += sample.*member ? 1 : 0;
  return 2 * count > samples.size() ? median_of(member) : std::nullopt;
}

bool Measurement::has_means() const {
  return all_of(samples, [](const auto& sample) { return !sample.means.empty(); });
}

int Measurement::calls() const {
  Numbers counts = mapped(samples, [](const auto& sample) -> double { return sample.calls; });
  return counts.empty() ? 0 : static_cast<int>(median(counts));
}

std::optional<double> Measurement::launches() const { return median_of(&Sample::launches); }

std::optional<double> Measurement::launching_ms() const { return median_of(&Sample::launching_ms); }

std::optional<double> Measurement::items_per_second() const {
  const Numbers wall = values(Metric::wall);
  if (notes.items_name.empty() || wall.empty() || notes.job) return std::nullopt;
  return notes.items * 1e3 / median(wall);
}

Phases Measurement::phases() const { return median_phases(mapped(samples, &Sample::phases)); }

bool Measurement::was_disturbed() const {
  const std::size_t disturbed = count_if(samples, [](const auto& one) {
    return one.kept_waiting.value_or(0) > kLongWait || contains(one.disturbances, kGpuWasShared);
  });
  return 2 * disturbed > samples.size();
}

Strings Measurement::disturbances() const {
  Strings signs;
  for (const auto& sample : samples) {
    for (const auto& sign : sample.disturbances) add_once(signs, sign);
  }
  return signs;
}

bool Measurement::launch_bound() const {
  auto wall = figure(Metric::wall);
  // A job's device time is that of its steps.
  for (const Phase& phase : notes.job ? phases() : Phases{}) {
    if (phase.name == "steps" || phase.name == "tokens") wall = phase.ms;
  }
  const auto device = figure(Metric::device);
  return wall && device && is_launch_bound(launches().value_or(0), *device, *wall);
}

bool is_launch_bound(double launches, double device_ms, double wall_ms) {
  // One short kernel also leaves the GPU idle, but that is the fixed cost of synchronising.
  constexpr double kManyLaunches = 20;
  return launches >= kManyLaunches && device_ms < wall_ms * 2 / 3;
}

Numbers ratios_by_round(const Measurement& over, const Measurement& under, Metric metric,
                        Statistic statistic) {
  Numbers ratios;
  for (const auto& top : over.samples) {
    for (const auto& bottom : under.samples) {
      if (top.round != bottom.round) continue;
      if (const auto ratio = ratio_of_samples(top, bottom, metric, statistic))
        ratios.push_back(*ratio);
    }
  }
  return ratios;
}

const Measurement* find_measurement(const std::vector<Measurement>& all, const std::string& name) {
  const auto found =
      find_if(all, [&](const auto& measurement) { return measurement.name == name; });
  return found == all.end() ? nullptr : &*found;
}

std::string within_workload(const std::string& case_name) {
  return case_name.substr(case_name.find('/') + 1);
}

std::string workload_of(const std::string& case_name) {
  return case_name.substr(0, case_name.find('/'));
}

}  // namespace perfrepro
