#include "model/measurement.hpp"

#include <cmath>

namespace perfrepro {
namespace {

std::optional<double> median_over(const std::vector<Sample>& samples,
                                  std::optional<double> Sample::*member) {
  Numbers found;
  for (const auto& sample : samples) {
    if (const auto& value = sample.*member) found.push_back(*value);
  }
  return found.empty() ? std::nullopt : std::optional(median(found));
}

double ratio_of_figures(double over, double under, Metric metric) {
  return std::max(over, resolution_of(metric)) / std::max(under, resolution_of(metric));
}

double ratio_of_samples(const Sample& over, const Sample& under, Metric metric) {
  const Numbers by_turn = log_ratios_by_turn(over, under);
  if (metric == Metric::wall && !by_turn.empty()) return std::exp(median(by_turn));
  return ratio_of_figures(over.figures.at(metric), under.figures.at(metric), metric);
}

}  // namespace

Numbers log_ratios_by_turn(const Sample& over, const Sample& under) {
  Numbers logarithms;
  for (std::size_t turn = 0; turn < std::min(over.turns_ms.size(), under.turns_ms.size()); ++turn) {
    logarithms.push_back(
        std::log(ratio_of_figures(over.turns_ms[turn], under.turns_ms[turn], Metric::wall)));
  }
  return logarithms;
}

void add_to_phase(Phases& phases, const std::string& name, double ms) {
  for (auto& phase : phases) {
    if (phase.name != name) continue;
    phase.ms += ms;
    return;
  }
  phases.push_back({name, ms});
}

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

Numbers Measurement::values(Metric metric) const {
  Numbers found;
  for (const auto& sample : samples) {
    if (const auto value = sample.figures.find(metric); value != sample.figures.end()) {
      found.push_back(std::max(value->second, resolution_of(metric)));
    }
  }
  return found;
}

std::optional<double> Measurement::figure(Metric metric) const {
  Numbers found;
  for (const auto& sample : samples) {
    if (sample.figures.count(metric) > 0) found.push_back(sample.figures.at(metric));
  }
  return found.empty() ? std::nullopt : std::optional(median(found));
}

std::optional<double> Measurement::launches() const {
  return median_over(samples, &Sample::launches);
}

std::optional<double> Measurement::launching_ms() const {
  return median_over(samples, &Sample::launching_ms);
}

std::optional<double> Measurement::items_per_second() const {
  const Numbers wall = values(Metric::wall);
  if (notes.items_name.empty() || wall.empty()) return std::nullopt;
  return notes.items * 1e3 / median(wall);
}

Phases Measurement::phases() const {
  std::vector<Phases> repeats;
  for (const auto& sample : samples) repeats.push_back(sample.phases);
  return median_phases(repeats);
}

Strings Measurement::disturbances() const {
  Strings signs;
  for (const auto& sample : samples) {
    for (const auto& sign : sample.disturbances) add_once(signs, sign);
  }
  return signs;
}

bool Measurement::launch_bound() const {
  const auto wall = figure(Metric::wall);
  const auto device = figure(Metric::device);
  return wall && device && is_launch_bound(launches().value_or(0), *device, *wall);
}

bool is_launch_bound(double launches, double device_ms, double wall_ms) {
  // One short kernel also leaves the GPU idle, but that is the fixed cost of synchronising.
  constexpr double kManyLaunches = 20;
  return launches >= kManyLaunches && device_ms < wall_ms * 2 / 3;
}

Numbers ratios_by_round(const Measurement& over, const Measurement& under, Metric metric) {
  Numbers ratios;
  for (const auto& top : over.samples) {
    for (const auto& bottom : under.samples) {
      if (top.round != bottom.round) continue;
      if (top.figures.count(metric) == 0 || bottom.figures.count(metric) == 0) continue;
      ratios.push_back(ratio_of_samples(top, bottom, metric));
    }
  }
  return ratios;
}

const Measurement* find_measurement(const std::vector<Measurement>& all, const std::string& name) {
  const auto found = std::find_if(
      all.begin(), all.end(), [&](const auto& measurement) { return measurement.name == name; });
  return found == all.end() ? nullptr : &*found;
}

std::string workload_of(const std::string& case_name) {
  return case_name.substr(0, case_name.find('/'));
}

}  // namespace perfrepro
