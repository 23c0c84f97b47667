#include "model/weighted_sum.hpp"

#include <fmt/format.h>

namespace perfrepro {
namespace {

/// Drops from the sum a figure that the part lacks.
void add_part(Sample& sum, const Sample& part, double count) {
  for (const Metric metric : kMetrics) {
    if (sum.figures.count(metric) == 0) continue;
    if (part.figures.count(metric) == 0) {
      sum.figures.erase(metric);
      continue;
    }
    double& figure = sum.figures[metric];
    const double own = part.figures.at(metric);
    if (metric == Metric::memory) {
      figure = std::max(figure, own);
    } else if (metric == Metric::first_call) {
      figure += own + (count - 1) * part.figures.at(Metric::wall);
    } else {
      figure += count * own;
    }
  }
  for (auto mean = sum.means.begin(); mean != sum.means.end();) {
    const auto own = part.means.find(mean->first);
    if (own != part.means.end()) mean->second += count * own->second;
    mean = own == part.means.end() ? sum.means.erase(mean) : std::next(mean);
  }
  sum.launches = sum.launches && part.launches
                     ? std::optional(*sum.launches + count * *part.launches)
                     : std::nullopt;
  sum.calls = std::min(sum.calls, part.calls);
  for (const auto& sign : part.disturbances) add_once(sum.disturbances, sign);
}

std::optional<Sample> sum_of_round(const Sample& first,
                                   const std::vector<const Measurement*>& parts) {
  Sample sum;
  sum.round = first.round;
  sum.calls = first.calls;
  sum.launches = 0;
  sum.means = {{Metric::wall, 0}, {Metric::device, 0}};
  for (const Metric metric : kMetrics) sum.figures[metric] = 0;
  for (const Measurement* part : parts) {
    const auto own =
        find_if(part->samples, [&](const auto& sample) { return sample.round == first.round; });
    if (own == part->samples.end() || own->figures.count(Metric::wall) == 0) return std::nullopt;
    add_part(sum, *own, part->summand->count);
  }
  return sum;
}

}  // namespace

Measurement weighted_sum(const std::string& name, const std::vector<Measurement>& parts) {
  Measurement sum{name};
  sum.is_sum = true;
  std::vector<const Measurement*> summed;
  std::optional<Fault> fault;
  double share = 0;
  for (const auto& part : parts) {
    if (!part.summand || workload_of(part.name) != workload_of(name)) continue;
    if (part.fault) {
      fault = fault ? fault : part.fault;
      continue;
    }
    summed.push_back(&part);
    share += part.summand->traced_share;
  }
  if (summed.empty()) {
    sum.fault = fault.value_or(Fault{Verdict::skipped, "none of its ops ran"});
    return sum;
  }
  for (const auto& first : summed.front()->samples) {
    if (const auto sample = sum_of_round(first, summed)) sum.samples.push_back(*sample);
  }
  sum.check = summed.front()->check;
  sum.notes.remark = fmt::format("the sum of {}, covering {:.1f}% of the traced time",
                                 counted(summed.size(), "op"), 100 * share);
  return sum;
}

Measurement blank_measurement(const std::string& name, const std::optional<WeightedSum>& sum) {
  Measurement blank{name};
  blank.is_sum = sum && sum->name == name;
  if (sum && sum->parts.count(name) > 0) blank.summand = sum->parts.at(name);
  return blank;
}

Strings cases_behind(const Strings& names, const std::vector<Measurement>& all) {
  const bool has_sum = any_of(all, [&](const auto& measurement) {
    return measurement.is_sum && contains(names, measurement.name);
  });
  Strings timed;
  for (const auto& measurement : all) {
    if (has_sum ? measurement.summand.has_value() : contains(names, measurement.name))
      timed.push_back(measurement.name);
  }
  return timed;
}

std::map<std::string, double> weights_behind(const std::string& name,
                                             const std::vector<Measurement>& all) {
  std::map<std::string, double> weights;
  for (const auto& timed : cases_behind({name}, all)) {
    const Measurement& part = *find_measurement(all, timed);
    if (!part.fault) weights[timed] = timed == name ? 1 : part.summand->count;
  }
  return weights;
}

void update_sums(const Strings& names, std::vector<Measurement>& all) {
  for (auto& measurement : all) {
    if (measurement.is_sum && contains(names, measurement.name))
      measurement = weighted_sum(measurement.name, all);
  }
}

void sum_shared_parts(std::vector<Measurement>& base, std::vector<Measurement>& candidate) {
  const auto is_sound = [&](std::size_t index) {
    return !base[index].fault && !candidate[index].fault;
  };
  std::vector<Measurement> of_base;
  std::vector<Measurement> of_candidate;
  for (std::size_t index = 0; index < base.size(); ++index) {
    if (!is_sound(index) || !base[index].summand || !candidate[index].summand) continue;
    of_base.push_back(base[index]);
    of_candidate.push_back(candidate[index]);
  }
  for (std::size_t index = 0; index < base.size(); ++index) {
    if (!is_sound(index) || !base[index].is_sum || !candidate[index].is_sum) continue;
    base[index] = weighted_sum(base[index].name, of_base);
    candidate[index] = weighted_sum(candidate[index].name, of_candidate);
  }
}

}  // namespace perfrepro
