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
  for (const Metric metric : kMetrics) sum.figures[metric] = 0;
  for (const Measurement* part : parts) {
    const auto own = std::find_if(part->samples.begin(), part->samples.end(),
                                  [&](const auto& sample) { return sample.round == first.round; });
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

}  // namespace perfrepro
